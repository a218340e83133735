"""Redaction and negation, beside Presidio and negspaCy."""

import json
import re
import subprocess
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.tasks import read
from benchmarks.timing import seconds
from sklearn.metrics import f1_score

import nlp_toolkit as nt


def _peer(options: Namespace, name: str, items: list) -> tuple[list, float]:
    script = Path(__file__).with_name("rule_peers.py")
    run = subprocess.run(
        [options.peer_python, script, name], input=json.dumps(items), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(run.stdout.splitlines()[-1])


def _span_scores(records: list[dict], found: list) -> str:
    hits, whole, right = [], [], []
    for record, spans in zip(records, found, strict=True):
        text, removed, true = record["text"], np.zeros(len(record["text"]), bool), np.zeros(len(record["text"]), bool)
        for start, end, *_ in spans:
            removed[start:end] = True
        for span in record["spans"]:
            true[span["start"] : span["end"]] = True
            hits.append(removed[span["start"] : span["end"]].any())
            words = re.finditer(r"\b(?!(?:Dr|Mr|Mrs|Ms)\b)\w+", text[span["start"] : span["end"]])
            whole.append(all(removed[span["start"] :][slice(*word.span())].all() for word in words))
        right += [true[start:end].any() for start, end, *_ in spans]
    return f"recall {np.mean(hits):.3f}, precision {np.mean(right):.3f}, removed whole {np.mean(whole):.3f}"


def redaction(options: Namespace) -> None:
    records = list(map(json.loads, (options.data / "asq_phi.jsonl").read_text(encoding="utf-8").splitlines()))
    ours, theirs = (
        [nt.find_identifiers(record["text"]) for record in records],
        _peer(options, "presidio", [record["text"] for record in records])[0],
    )
    print(
        "ASQ-PHI:",
        _span_scores(records, ours),
        "\nIts odd rows, held out from rule writing:",
        _span_scores(records[1::2], ours[1::2]),
    )
    print("Presidio:", _span_scores(records, theirs))
    parts = read(options.data, "openi")["text"].str.extract(r"(?s)((?:FINDINGS|IMPRESSION):.*)")[0].dropna()
    print(f"Open-i findings and impressions altered: {np.mean([nt.redact(text) != text for text in parts]):.2%}")
    texts = read(options.data, "tcga")["text"].tolist()
    rate, other = (
        len(texts) / seconds(lambda: list(map(nt.redact, texts))),
        100 / _peer(options, "presidio", texts[::27][:100])[1],
    )
    print(f"One core, pathology reports a second: {rate:.0f}; Presidio {other:.1f}: {rate / other:.0f}x")
    for name, unit in {"digits": "1", "dates": "1/2/2031 ", "names": "Dr Ann "}.items():
        print(
            name,
            "at 0.25 and 1 MB:",
            [round(seconds(nt.redact, unit * (size // len(unit))), 2) for size in (2**18, 2**20)],
            "s",
        )


def negation(options: Namespace) -> None:
    table, items = pd.read_csv(options.data / "negex.csv.gz"), []
    truth = table["negated"].astype(str).str.lower().isin(["1", "true", "negated"]).to_numpy()
    for text, concept in zip(table["text"], table["concept"], strict=True):
        pattern = r"\s+".join(map(re.escape, concept.upper().split()))
        found = re.search(pattern, text) or re.search(pattern, text, re.IGNORECASE)
        items.append(found and (text, *found.span()))
    truth, items = truth[[bool(item) for item in items]], list(filter(None, items))
    ours, theirs = np.array([nt.assertion(*item) == "absent" for item in items]), _peer(options, "negspacy", items)[0]
    print(
        f"{len(items)} of {len(table)} concepts located. F1 {f1_score(truth, ours):.3f}; negspaCy "
        f"{f1_score(truth, theirs):.3f}"
    )
