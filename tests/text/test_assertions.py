from itertools import pairwise
from random import Random

import pytest

import nlp_toolkit as nt
from nlp_toolkit.text.corpus import build_corpus
from nlp_toolkit.text.language import load_rules
from nlp_toolkit.text.stemming import stemmer

CASES = """
en | absent | The node is negative for [carcinoma].
en | absent | IMPRESSION: No further [bleeding].
en | absent | Perineural [invasion]:none\\nNecrosis: present
en | present | Perineural invasion:none\\n[Necrosis]: present
en | absent | No mass, shift or [infarct], but a thin subdural haematoma persists.
en | absent | No evidence of acute haemorrhage, mass effect, midline shift, hydrocephalus or territorial [infarct].
en | present | No mass, shift or infarct, but a thin subdural [haematoma] persists.
en | uncertain | Possible lingular [pneumonia]. No effusion.
en | absent | Possible lingular pneumonia. No [effusion].
en | present | No change in the left frontal [metastasis].
en | present | HISTORY:\\nIMPRESSION:\\nLeft frontal [meningioma].
en | present | No fracture\\n  \\nLarge joint [effusion]
en | absent | A [pneumothorax] is not seen.
en | uncertain | [Abscess] cannot be excluded.
en | hypothetical | Evaluate for [stroke].
en | historical | History of [lymphoma].
en | historical | CLINICAL HISTORY: [Melanoma].\\nFINDINGS: Normal.
en | family | Her mother had [glioma].
nl | absent | Geen aanwijzingen voor [bloeding].
nl | present | Geen bloeding, maar wel [oedeem].
de | absent | Kein Nachweis einer [Blutung].
es | absent | No se observa [derrame] pleural.
fr | absent | Pas de [lésion] suspecte.
"""


def stems(text, **options):
    corpus = build_corpus([text], load_rules(**options))
    return corpus.stems[corpus.stem].tolist()


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_assertion(case):
    language, expected, text = case.replace("\\n", "\n").split(" | ")
    plain = text.replace("[", "").replace("]", "")
    assert nt.assertion(plain, text.index("["), text.index("]") - 1, language) == expected


def test_cleaning_keeps_negations_numbers_and_the_addendum():
    text = "There is no 1.5 cm mass on 03/04/2031 at 14:30. BI-RADS 2.\nSigned by Dr Velmore\nADDENDUM: fractures."
    assert stems(text) == ["no", "1.5", "cm", "mass", "bi", "rad", "2", "addendum", "fractur"]


def test_sections():
    text = "HISTORY: Fall. FINDINGS: Fracture.\nVERDICT\nSurgery."
    assert stems(text, sections=["impression"], headings={"impression": ["verdict"]}) == ["verdict", "surgeri"]
    assert "fall" not in stems(text, sections=["findings"])
    assert stems("Fracture.", sections=["findings"]) == ["fractur"]


def test_other_scripts_survive():
    assert stems("Ödem όγκος опухоль 肿瘤") == ["ödem", "όγκος", "опухоль", "肿", "瘤"]


@pytest.mark.parametrize(
    ("name", "word", "expected"),
    [
        ("porter", "metastases", "metastas"),
        ("porter", "dying", "dy"),  # as published; nltk's own variant gives "die"
        ("dutch", "bloedingen", "bloeding"),
        ("german", "blutungen", "blutung"),
        ("spanish", "lesiones", "lesion"),
        ("french", "hémorragies", "hémorrag"),
    ],
)
def test_stems_are_those_that_saved_models_have(name, word, expected):
    assert stemmer(name)(word) == expected


def test_fuzzed_text_gives_spans_inside_it():
    random = Random(0)
    words = ["no", "not seen", "FINDINGS", "Dr", "Ann", "MD", "3", "May", "signed by"]
    parts = [*"(),.:;-/\n\r\t?  é😀\0", *words]
    texts = ["".join(random.choices(parts, k=random.randrange(30))) for _ in range(1500)]
    corpus = build_corpus(texts, load_rules())
    for text, (first, last) in zip(texts, pairwise(corpus.bounds), strict=True):
        for start, end in zip(corpus.start[first:last], corpus.end[first:last], strict=True):
            token = text[start:end]
            assert token.isalnum() or "3" in token
        cuts = [cut for span in nt.find_identifiers(text) for cut in span[:2]]
        assert [0, *cuts, len(text)] == sorted([0, *cuts, len(text)])


def test_stop_words_are_spacys_even_with_no_cache_folder(monkeypatch, tmp_path):
    from spacy.lang.nl.stop_words import STOP_WORDS

    from nlp_toolkit.text import language

    (tmp_path / "a file").touch()
    for folder in (tmp_path, tmp_path, tmp_path / "a file" / "cache"):
        monkeypatch.setattr(language, "user_cache_dir", lambda _, folder=folder: folder)
        language.stop_words.cache_clear()
        assert language.stop_words("nl") == STOP_WORDS
