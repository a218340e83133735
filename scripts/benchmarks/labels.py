"""How many labels a model needs."""

from argparse import Namespace
from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from benchmarks import peers
from benchmarks.tasks import HEADLINE, SIZES, Finding, findings, further_findings, read
from benchmarks.timing import seconds
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from threadpoolctl import threadpool_limits

import nlp_toolkit as nt
from nlp_toolkit.data.labels import YES_NO, Label
from nlp_toolkit.models.fitted import fit_model
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.models.task import Task
from nlp_toolkit.privacy.training_corpus import training_corpus
from nlp_toolkit.report.charts import COLOURS, WIDTH, Chart, legend, legend_height, panels
from nlp_toolkit.stats import forecast as forecasting
from nlp_toolkit.stats.metrics import refitted_metrics
from nlp_toolkit.text.language import load_rules

SEEDS = range(3)
SLOW_PEERS = ("fasttext", "textminer")  # one seed each
PEERS = ("lasso", "ridge", "minilm", *SLOW_PEERS)


@cache
def _corpus(texts: tuple[str, ...]):
    return training_corpus(texts, load_rules())


def _task(finding: Finding, rows: np.ndarray, pool: np.ndarray, calibrate: bool = False) -> Task:
    """What `ReportClassifier.fit` builds, with each corpus tokenised once. Only `rows` keep their labels."""
    codes = np.full(len(finding.y), -1)
    codes[rows] = finding.y[rows]
    corpus, label = _corpus(tuple(finding.texts)), Label(finding.name, YES_NO, codes)
    return Task(corpus, np.arange(len(codes)), label, rows, unlabelled=np.setdiff1d(pool, rows), calibrate=calibrate)


def _scores(model: str, finding: Finding, rows: np.ndarray, pool: np.ndarray, test: np.ndarray) -> np.ndarray:
    if len(set(finding.y[rows])) < 2:
        return np.zeros(len(test))
    if model in MODELS and model != "lasso":
        task = _task(finding, rows, pool)
        return MODELS[model].scorer.fit(task)[0].scores(task.corpus, test)[:, 0]
    return getattr(peers, model)(tuple(finding.texts[rows]), finding.y[rows], tuple(finding.texts[test]))


def _curves(options: Namespace, model: str, source: Callable = findings) -> pd.DataFrame:
    """Size 0 is the whole pool."""
    file, rows = options.out / f"{source.__name__}-{model}.csv", []
    if not file.exists():
        seeds = SEEDS[:1] if model in SLOW_PEERS else SEEDS
        with threadpool_limits(1):
            for seed, size, finding in product(seeds, (*SIZES, 0), list(source(options.data))):
                pool, test = finding.split(seed)
                if size < len(pool):
                    truth, scores = finding.y[test], _scores(model, finding, pool[: size or None], pool, test)
                    figures = (average_precision_score(truth, scores), roc_auc_score(truth, scores))
                    rows.append((finding.task, finding.name, model, seed, size, len(pool), *figures))
        pd.DataFrame(rows, columns=["task", "finding", "model", "seed", "size", "pool", "ap", "auc"]).to_csv(
            file, index=False
        )
    table = pd.read_csv(file)
    return table.assign(
        size=table["size"].where(table["size"] > 0, table.groupby("task")["pool"].transform("mean").round())
    )


def _best_peer(options: Namespace, source: Callable = findings, models: tuple[str, ...] = PEERS) -> pd.DataFrame:
    table = pd.concat(_curves(options, model, source) for model in models)
    return table.groupby(["task", "size", "model"])[["ap", "auc"]].mean().groupby(["task", "size"]).max()


def _equivalent(curve: pd.Series, score: float) -> float:
    """The labels that a curve needs to reach a score: at most the pool, and at least its smallest size."""
    return float(np.exp(np.interp(score, curve.cummax(), np.log(curve.index))))


def saving(options: Namespace) -> None:
    for source, models in ((findings, PEERS), (further_findings, PEERS[:2])):
        peer, ours = _best_peer(options, source, models), _curves(options, "phrase", source)
        table = ours.groupby(["task", "size"])[["ap", "auc"]].mean().join(peer.add_prefix("peer_"))
        table["saving"] = [_equivalent(peer.loc[task, "ap"], ap) / size for (task, size), ap in table["ap"].items()]
        savings = np.log(table["saving"].unstack()[[100, 200]]).mean(axis=1)
        print(table.round(3).to_string(), np.exp(savings).round(2).to_string(), sep="\n")
        if source is findings:
            print(f"Headline: {np.exp(savings[list(HEADLINE)].mean()):.2f}x")
            (options.out / "label-saving.png").write_bytes(_chart(table, np.exp(savings)).png)


def _chart(table: pd.DataFrame, savings: pd.Series) -> Chart:
    def draw(figure) -> None:
        tasks = [*HEADLINE, *savings.index.difference(HEADLINE)]
        *every, spare = panels(figure, 2, 3, legend_height(2), 0.6, 0.65)
        spare.remove()
        for axes, task in zip(every, tasks, strict=True):
            lines = [
                axes.plot(table.loc[task, name], marker="o", color=COLOURS[i])[0]
                for i, name in enumerate(("ap", "peer_ap"))
            ]
            axes.set(title=f"{task}: {savings[task]:.1f}×", xlabel="Labelled reports", ylabel="Average precision")
            axes.set_xscale("log", base=2)
            ticks = [size for size in SIZES if size in table.loc[task].index]
            axes.set_xticks(ticks, ticks)
        legend(figure, lines, ["phrase", "best of five peers"])

    return Chart("label-saving", "", (WIDTH, 4.1), draw)


def _uncertainty_sampling(finding: Finding, pool: np.ndarray, test: np.ndarray) -> np.ndarray:
    """TF-IDF, begun by searching for the finding's name."""
    vectoriser = TfidfVectorizer(
        preprocessor=peers.clean, token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    x, y, rows = vectoriser.fit_transform(finding.texts[pool]), finding.y[pool], []
    named, model = (
        (x @ vectoriser.transform([finding.name.replace("_", " ")]).T).toarray()[:, 0],
        LogisticRegression(C=100, solver="liblinear"),
    )
    for _ in range(10):
        if len(set(y[rows])) == 2:
            order = np.argsort(abs(model.fit(x[rows], y[rows]).decision_function(x)))
        else:
            order = np.arange(len(y)) if y[rows].any() else np.argsort(-named, kind="stable")
        rows += [row for row in order[: len(rows) + 5] if row not in rows][:5]
    if len(set(y[rows])) < 2:
        return np.zeros(len(test))
    return model.fit(x[rows], y[rows]).decision_function(vectoriser.transform(finding.texts[test]))


def guided(options: Namespace) -> None:
    rows, peer = [], _best_peer(options)
    for seed, finding in product(SEEDS, list(findings(options.data))):
        pool, test = finding.split(seed)
        y = pd.Series(np.nan, range(len(pool)), name=finding.name)
        for _ in range(10):
            chosen = nt.choose_next(finding.texts[pool], y, 5)
            y.iloc[chosen] = finding.y[pool[chosen]].astype(float)
        ours = _scores("phrase", finding, pool[y.notna()], pool, test)
        rows.append(
            (
                finding.task,
                *(
                    average_precision_score(finding.y[test], own)
                    for own in (ours, _uncertainty_sampling(finding, pool, test))
                ),
            )
        )
    for task, (ours, other) in pd.DataFrame(rows).groupby(0).mean().iterrows():
        worth = [_equivalent(peer.loc[task, "ap"], score) / 50 for score in (ours, other)]
        print(f"{task}: AP {ours:.3f}, worth {worth[0]:.1f}x; TF-IDF uncertainty sampling {other:.3f}, {worth[1]:.1f}x")


def calibration(options: Namespace) -> None:
    slopes = []
    for seed, finding in product(SEEDS, every := list(findings(options.data))):
        pool, test = finding.split(seed)
        task = _task(finding, pool[:400], pool, calibrate=True)
        probability = fit_model("phrase", task)[0].answer(task.corpus, test).probability
        log_odds = np.diff(np.log(probability)).T
        slopes.append(
            (finding.task, refitted_metrics(finding.y[test], log_odds, [np.ones_like(log_odds)], [True])[0][0, 4])
        )
    slopes = pd.DataFrame(slopes)
    print(
        f"Median test slope at 400 labels: {slopes[1].median():.2f}", slopes.groupby(0)[1].median().round(2).to_dict()
    )
    for finding in {finding.task: finding for finding in every}.values():
        y = pd.Series(finding.y[:400], name=finding.name)
        print(
            f"{finding.task}: fit on 400 raw texts in "
            f"{seconds(nt.ReportClassifier().fit, finding.texts[:400], y):.2f} s"
        )


def forecast(options: Namespace) -> None:
    """From 25 to 200 labels, predict the mean AUC at 800."""
    rows, sizes = [], np.array([25, 50, 100, 200])
    for finding in findings(options.data):
        pool, test = finding.split(0)
        if len(pool) > 800:
            draws = [np.random.default_rng(repeat).permutation(pool) for repeat in range(10)]
            *aucs, real = (
                np.array(
                    [
                        roc_auc_score(finding.y[test], _scores("phrase", finding, own[:size], pool, test))
                        for own in draws
                    ]
                )
                for size in (*sizes, 800)
            )
            estimate, low, high = forecasting.forecast(sizes, aucs, np.array([800]), np.bincount(finding.y[test]))[:, 0]
            rows.append((estimate - real.mean(), low <= real.mean() <= high, high - low, real.mean() - aucs[-1].mean()))
    error, covered, width, gain = np.array(rows).T
    print(
        f"{len(rows)} findings: mean absolute error {abs(error).mean():.4f}, worst {abs(error).max():.4f}, "
        f"bias {error.mean():+.4f}; "
        f"assuming no gain {abs(gain).mean():.4f}; {covered.sum():.0f} inside the interval, median width "
        f"{np.median(width):.3f}"
    )


def language_model(options: Namespace) -> None:
    """Thirty Open-i reports with cardiomegaly and thirty without, put to the server at --url."""
    if not options.url:
        print("Skipped: give --url.")
        return
    table = read(options.data, "openi").groupby("cardiomegaly").sample(30, random_state=0)
    question = {"cardiomegaly": "Does the report say that the heart is enlarged?"}
    answers = nt.ask(table, question, url=options.url, llm="local", jobs=1)
    print(pd.crosstab(table["cardiomegaly"], answers["cardiomegaly"].astype("str").fillna("missing").rename("answer")))
    print(answers["cardiomegaly_error"].value_counts())
