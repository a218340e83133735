"""Presidio and negspaCy, in an interpreter of their own: JSON in, and answers with seconds out."""

import json
import sys
import time

import spacy


def presidio():
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine
    from tldextract import tldextract

    tldextract.TLD_EXTRACTOR.suffix_list_urls = ()  # use its bundled list, and fetch none
    engine = AnalyzerEngine(nlp_engine=SpacyNlpEngine([{"lang_code": "en", "model_name": "en_core_web_sm"}]))
    return lambda text: [(found.start, found.end) for found in engine.analyze(text, "en")]


def negspacy():
    from negspacy.negation import Negex  # noqa: F401  (registers the component)

    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    negex = nlp.create_pipe("negex")

    def negated(item):
        doc = nlp(item[0].lower())
        doc.ents = [doc.char_span(*item[1:], "CONCEPT", alignment_mode="expand")]
        return bool(negex(doc).ents[0]._.negex)

    return negated


if __name__ == "__main__":
    answer, items = {"presidio": presidio, "negspacy": negspacy}[sys.argv[1]](), json.load(sys.stdin)
    answer(items[0])
    start = time.perf_counter()
    print(json.dumps([list(map(answer, items)), time.perf_counter() - start]))
