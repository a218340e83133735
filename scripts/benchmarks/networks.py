"""Our networks beside plain Keras `fit`, on 100 labelled reports."""

from argparse import Namespace
from collections import Counter

import numpy as np
from benchmarks import peers
from benchmarks.tasks import read
from benchmarks.timing import seconds
from sklearn.metrics import roc_auc_score

import nlp_toolkit as nt
from nlp_toolkit.models.networks import sequence as networks

FINDING = "glioblastoma"


def _plain(model: str, table, test: np.ndarray, seed: int) -> float:
    """As published: padded to 1,000 tokens, for 50 epochs. The sequence models stop early, as ours do."""
    import keras

    keras.utils.set_random_seed(seed)
    rows = np.random.default_rng([0, seed]).permutation(np.flatnonzero(~test))[:100]
    y = table[FINDING].astype(float).to_numpy(int)
    words = [peers.clean(text).split() for text in table["text"]]
    layers = keras.layers
    if model == "textminer":
        size = 1000
        rate = 0.01
        options = {}
        body = [
            layers.Embedding(1001, 128),
            layers.SpatialDropout1D(0.5),
            layers.MaxPooling1D(3),
            layers.GlobalMaxPooling1D(),
            layers.Dropout(0.5),
        ]
    else:
        kind = getattr(networks, model.title())
        size = kind.vocabulary
        rate = kind.learning_rate
        body = kind.layers(layers, size + 1)
        options = {
            "validation_split": 0.2,
            "callbacks": [keras.callbacks.EarlyStopping(patience=networks.PATIENCE, restore_best_weights=True)],
        }
    counts = Counter(word for row in rows for word in words[row])
    numbers = {word: number for number, (word, _) in enumerate(counts.most_common(size), 1)}
    sequences = [[numbers[word] for word in report if word in numbers] for report in words]
    x = keras.utils.pad_sequences(sequences, 1000, padding="post")
    network = keras.Sequential([*body, layers.Dense(2, "softmax")])
    network.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    network.fit(x[rows], y[rows], batch_size=32, epochs=50, verbose=0, **options)
    return roc_auc_score(y[test], network.predict(x[test], verbose=0)[:, 1])


def _compare(options: Namespace, model: str, repeats: int, plain_repeats: int) -> None:
    """Ours is a whole `learning_curve`, start-up included. Both may use every core. AUCs are of the same draws."""
    table = read(options.data, "tcga_brain")
    results = []
    aucs = []

    def run_ours() -> None:
        results.append(nt.learning_curve(table, [FINDING], [model], sizes=[100], repeats=repeats))

    def run_theirs() -> None:
        aucs.extend(_plain(model, table, test, seed) for seed in range(plain_repeats))

    ours = seconds(run_ours) / repeats
    split = results[0].split
    test = table["report_id"].isin(split["report_id"][split["split"] == "test"]).to_numpy()
    import keras  # noqa: F401  (so that the peer is not timed on it)

    theirs = seconds(run_theirs) / plain_repeats
    print(
        f"{model}: {ours:.2f} s a fit over {repeats}, AUC "
        f"{results[0].curve['auc'][:plain_repeats].mean():.3f}; plain Keras "
        f"{theirs:.1f} s "
        f"over {plain_repeats}, AUC {np.mean(aucs):.3f}: {theirs / ours:.1f}x"
    )


def textminer(options: Namespace) -> None:
    _compare(options, "textminer", 100, 8)


def sequences(options: Namespace) -> None:
    for model in ("cnn", "lstm", "gru"):
        _compare(options, model, 20, 2)
