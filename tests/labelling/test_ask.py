import json
import runpy
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.labelling import ask

QUESTION = {"edema": "Is there edema?"}


def reply(answer, excerpt, reason="stop"):
    return {
        "choices": [
            {"finish_reason": reason, "message": {"content": json.dumps({"excerpt": excerpt, "answer": answer})}}
        ]
    }


@pytest.fixture
def server():
    """A mock on loopback. It plays its `script` first, and then says yes to "is edema"."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(request)
            found = "is edema" in request["messages"][1]["content"]
            step = mock.script.pop(0) if mock.script else reply("yes", "is edema") if found else reply("no", "")
            if step == "slow":
                return time.sleep(0.5)
            self.send_response(step if isinstance(step, int) else 200)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(step if isinstance(step, bytes) else json.dumps(step).encode())
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.script, mock.requests, mock.url = [], [], f"http://127.0.0.1:{mock.server_port}/v1"
        Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


def asked(server, *texts, **options):
    return nt.ask(pd.DataFrame({"text": texts}), QUESTION, url=server.url, llm="mock", jobs=1, **options)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (429, "HTTP 429"),
        (500, "HTTP 500"),
        ("slow", "time-out"),
        (b'{"choices": [', "invalid JSON"),
        (reply("perhaps", ""), "invalid JSON"),
        (reply("no", "", "length"), "answer cut off"),
        (reply("yes", "made up words"), "excerpt not in the report"),
    ],
)
def test_a_fault_is_retried_and_then_missing(server, fault, error):
    server.script = [fault] * 3
    table = asked(server, "There is edema.", "There is edema!", retries=1, timeout=0.25)
    assert table["edema"].tolist() == [pd.NA, 1] and table["edema_error"].tolist() == [error, ""]
    assert len(server.requests) == 4 and server.requests[0]["response_format"]["type"] == "json_schema"


def test_a_long_report_is_read_whole(server):
    long = "The heart is normal. " * 600
    assert asked(server, long + "There is edema.", long, "")["edema"].tolist() == [1, 0, pd.NA]
    server.script = [reply("no", ""), 400]
    assert asked(server, long)["edema"].isna().all()


def test_the_cache_resumes_and_holds_no_text(server, tmp_path):
    server.script = [reply("yes", "is edema"), 401]
    with pytest.raises(nt.InputError, match="key"):
        asked(server, "There is edema.", "Clear.", cache=tmp_path / "cache")
    assert asked(server, "There is edema.", "Clear.", cache=tmp_path / "cache")["edema"].tolist() == [1, 0]
    assert len(server.requests) == 3 and b"edema" not in (tmp_path / "cache").read_bytes()


@pytest.mark.parametrize(
    "url",
    ["https://llm.example/v1", "http://192.0.2.1/v1", "http://127.0.0.1.example/v1", "http://localhost@llm.example/"],
)
def test_another_machine_is_refused_without_a_connection(monkeypatch, url):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("The network was touched."))
    with pytest.raises(nt.InputError, match="--allow-remote"):
        nt.ask(pd.DataFrame({"text": ["No mass."]}), QUESTION, url=url, llm="any")


def test_text_for_another_machine_is_redacted(server, monkeypatch):
    monkeypatch.setattr(ask, "is_local", lambda _: False)
    asked(server, "Mrs Zorbulax: there is edema.", allow_remote=True)
    assert "[NAME]" in str(server.requests) and "Zorbulax" not in str(server.requests)


def test_the_command_and_the_pipeline(server, cli, reports, root, tmp_path, monkeypatch):
    reports[:5].to_csv(tmp_path / "in.csv", index=False)
    status, printed = cli(
        "ask",
        tmp_path / "in.csv",
        "--question",
        "edema=Edema?",
        "--url",
        server.url,
        "--llm",
        "m",
        "--out",
        tmp_path / "out.csv",
    )
    assert (
        status == 0
        and "model-labelled" in printed
        and set(pd.read_csv(tmp_path / "out.csv")["edema_source"]) == {"model"}
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["", server.url, "mock"])
    study = runpy.run_path(str(root / "pipelines" / "language_model_labels.py"))["study"]
    assert study.predictions["patient_id"].nunique() == 50
    assert study.model_label_audit.set_index("metric")["estimate"]["sensitivity"] < 0.6
