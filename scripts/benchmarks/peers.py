"""Text classifiers as a competent user would build them from other libraries."""

import re
import tempfile
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold

STOP_WORDS = ENGLISH_STOP_WORDS - {"no", "not", "nor", "none", "never", "without", "cannot"}
_stem = lru_cache(None)(PorterStemmer().stem)


@cache
def clean(text: str) -> str:
    text = re.sub(r"\b\d\d?[/-]\d\d?[/-]\d{2,4}\b|\b\d\d?:\d\d\b", " ", text.lower())
    return " ".join(_stem(word) for word in re.findall(r"\w+(?:\.\d+)?", text) if word not in STOP_WORDS)


@lru_cache(1)
def _tfidf(train: tuple[str, ...], test: tuple[str, ...]) -> tuple:
    vectoriser = TfidfVectorizer(
        preprocessor=clean, token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    return vectoriser.fit_transform(train), vectoriser.transform(test)


def lasso(train: tuple[str, ...], y: np.ndarray, test: tuple[str, ...]) -> np.ndarray:
    seen, unseen = _tfidf(train, test)
    model = LogisticRegression(l1_ratio=1, solver="liblinear", C=100, random_state=0)
    if (folds := min(3, y.sum(), (~y).sum())) > 1:
        model = GridSearchCV(
            model, {"C": [1000, 100, 30, 10, 3]}, scoring="average_precision", cv=StratifiedKFold(folds)
        )
    return model.fit(seen, y).decision_function(unseen)


def ridge(train: tuple[str, ...], y: np.ndarray, test: tuple[str, ...]) -> np.ndarray:
    seen, unseen = _tfidf(train, test)
    return RidgeCV([0.03, 0.1, 0.3, 1, 3], gcv_mode="eigen").fit(seen, y).predict(unseen)


def fasttext_model(train: tuple[str, ...], y: np.ndarray, dim: int = 10):
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "train.txt")
        file.write_text("".join(f"__label__{int(label)} {clean(text)}\n" for text, label in zip(train, y, strict=True)))
        epochs = int(np.clip(40_000 / len(y), 30, 400))
        return fasttext.train_supervised(
            str(file), lr=1.0, epoch=epochs, wordNgrams=2, dim=dim, bucket=200_000, thread=1, verbose=0
        )


def fasttext(train: tuple[str, ...], y: np.ndarray, test: tuple[str, ...]) -> np.ndarray:
    model = fasttext_model(train, y)
    # With NumPy 2, the wrapper's list form repeats the top probability; the binding under it is right.
    answers = (model.f.predict(clean(text) + "\n", 2, 0.0, "strict") for text in test)
    return np.array([{label: chance for chance, label in answer}.get("__label__1", 0) for answer in answers])


@cache
def _encoder() -> tuple:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    name, options = "Xenova/all-MiniLM-L6-v2", onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    tokeniser = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    return tokeniser, onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model.onnx"), options)


@cache
def _embed(text: str) -> np.ndarray:
    """As sentence-transformers does it: the mean over the first 256 tokens, at unit length."""
    tokeniser, session = _encoder()
    encoded = tokeniser.encode(text)
    ids = np.array([encoded.ids[: min(256, sum(encoded.attention_mask))]])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def minilm(train: tuple[str, ...], y: np.ndarray, test: tuple[str, ...]) -> np.ndarray:
    seen, unseen = (np.array([_embed(text) for text in texts]) for texts in (train, test))
    return RidgeCV([0.01, 0.03, 0.1, 0.3, 1, 3]).fit(seen, y).predict(unseen)
