"""`review`: a page on this computer for labelling reports."""

import hmac
import os
import secrets
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

import pandas as pd
import waitress
from flask import Flask, Response, abort, render_template, request

from nlp_toolkit.data.labels import BLANK, YES_NO
from nlp_toolkit.data.reports import as_reports, refuse_blank_patients
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import column_key
from nlp_toolkit.labelling.guide import Guide
from nlp_toolkit.labelling.project import Project, fingerprint_of
from nlp_toolkit.labelling.session import MODES, Session, random_order
from nlp_toolkit.parallel import local_pool
from nlp_toolkit.text.language import assume_english, load_rules

HOST = "127.0.0.1"


def review(
    reports: pd.DataFrame,
    labels: Sequence[str] | Mapping[str, Sequence[str]],
    project: str | os.PathLike[str],
    *,
    rater: str = "reader",
    overlap: float = 0.2,
    keywords: Mapping[str, Sequence[str]] | None = None,
    language: str | None = None,
    sections: Sequence[str] = (),
    headings: Mapping[str, Sequence[str]] | None = None,
    port: int = 0,
    browser: bool = True,
    seed: int = 0,
) -> None:
    """Serve the page, and print its address, until interrupted. `labels` are names, or names with their classes.

    The folder `project` gets the database, and labels.csv and ratings.csv, which are kept up to date.
    """
    reports = as_reports(reports)
    classes, rules = _classes(labels), load_rules(language or assume_english(reports["text"]), sections, headings)
    words = {column_key(name): list(own) for name, own in (keywords or {}).items()}
    if set(words) - set(map(column_key, classes)) or not 0 <= overlap <= 1:
        raise InputError("Keywords must name one of the labels, and `overlap` must be from 0 to 1.")
    session = open_session(reports, classes, Path(project), overlap, seed)
    guide = Guide.of(reports, session.order, session.entries(), classes, words, rules)
    token, stopped = secrets.token_urlsafe(24), Event()
    try:
        server: Any = waitress.create_server(
            make_app(session, token, rater), host=HOST, port=port, max_request_body_size=2**16
        )
    except (OSError, OverflowError):
        raise InputError(f"Port {port} cannot be used. Leave out `port`, and a free one is chosen.") from None

    def follow_changes(action: Callable[[], None], changed: Event) -> None:
        while changed.wait() and not stopped.is_set():
            changed.clear()
            with suppress(Exception):  # as when Excel has an export open; the next answer tries again
                action()

    # The model learns in a process of its own, so that a refit never holds up a page.
    with local_pool(guide, 1, processes=True) as (submit, _):

        def refit() -> None:
            session.advice = submit(session.entries()).result()

        refit()
        session.export()
        for action in (refit, session.export):
            session.watchers.append(changed := Event())
            Thread(target=follow_changes, args=(action, changed), daemon=True).start()
        address = f"http://{HOST}:{server.effective_port}/?token={token}"
        print(f"Open {address}\nEvery answer is saved at once. Press Ctrl-C here to stop.", flush=True)
        if browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        try:
            server.run()
        finally:
            stopped.set()
            server.close()
            session.export()


def open_session(
    reports: pd.DataFrame, classes: dict[str, list[str]], folder: Path, overlap: float, seed: int
) -> Session:
    if "patient_id" in reports:
        refuse_blank_patients(reports)
    patients = reports.get("patient_id", reports["report_id"]).str.casefold()
    project = Project(folder)
    fingerprint = fingerprint_of(reports)
    if project.setting("reports", fingerprint, replace=not project.entries()) != fingerprint:
        raise InputError(
            f"The project in {folder} was begun on other reports, ids or patients, and its random sample "
            "holds only for "
            "those. Give the same file and columns, or a new `project`."
        )
    earlier = project.setting("labels", {}) if project.entries() else {}
    for name, own in earlier.items():
        if any(
            column_key(new) == column_key(name) and (new != name or not set(own) <= set(classes[new]))
            for new in classes
        ):
            raise InputError(
                f"This project has the label {name!r} with the classes {', '.join(own)}. Spell it the same way."
            )
    every = project.setting("labels", earlier | classes, replace=True)
    order, lot = random_order(patients, reports["report_id"], project.setting("seed", seed))
    order = order[(reports["text"].str.strip() != "").to_numpy()[order]]
    if not len(order):
        raise InputError("Every report is empty. Check `text`.")
    return Session(project, reports, classes, list(every), order, lot < overlap)


def make_app(session: Session, token: str, rater: str) -> Flask:
    app, nonce = Flask(__name__), secrets.token_urlsafe(16)

    @app.before_request
    def admit() -> None:
        """Checking the host stops DNS rebinding; checking the origin and the token stops other pages."""
        hosts = [f"{name}:{request.environ['SERVER_PORT']}" for name in (HOST, "localhost")]
        given = request.headers.get("X-Token") or request.args.get("token", "")
        own = (
            request.headers.get("Host") in hosts
            and request.headers.get("Origin", f"http://{request.host}") == f"http://{request.host}"
        )
        if not own or not hmac.compare_digest(given.encode(), token.encode()):
            abort(Response("Open the whole address that the review command printed.", 403, mimetype="text/plain"))

    @app.after_request
    def protect(response: Response) -> Response:
        policy = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
            "img-src data:; frame-ancestors 'none'"
        )
        response.headers.update(
            {
                "Content-Security-Policy": policy,
                "Cache-Control": "no-store",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response

    @app.get("/")
    def page() -> str:
        return render_template("review.html", nonce=nonce, rater=rater)

    @app.post("/<any(show, answer, undo):action>")
    def act(action: str) -> dict[str, Any]:
        body, problem = request.get_json(), ""
        fields = ("rater", "mode", "report", "label", "value")[: 5 if action == "answer" else 2]
        if (
            not isinstance(body, dict)
            or not all(isinstance(body.get(name), str) for name in fields)
            or body["mode"] not in MODES
        ):
            abort(400)
        who = " ".join(body["rater"].lower().split())[:60] or rater
        try:
            if action == "answer":
                session.answer(who, body["report"], body["label"], body["value"])
            elif action == "undo":
                session.undo(who)
        except InputError as error:
            problem = str(error)
        return session.show(who, body["mode"]) | {"problem": problem}

    return app


def _classes(labels: Sequence[str] | Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    given = (
        labels if isinstance(labels, Mapping) else dict.fromkeys([labels] if isinstance(labels, str) else labels, ())
    )
    classes = {name.strip(): [value.strip() for value in own] or list(YES_NO) for name, own in given.items()}
    keys = set(map(column_key, classes))
    if not classes or len(keys) < len(given) or keys & {"", "report_id", "patient_id", "text", "rater"}:
        raise InputError("Give each of `labels` a name of its own, other than report_id, patient_id, text or rater.")
    for name, own in classes.items():
        spellings = {value.casefold() for value in own}
        if not 2 <= len(own) <= 34 or len(spellings - BLANK) < len(own):
            raise InputError(f"{name!r} needs 2 to 34 different classes, and none that means blank, such as NA.")
    return classes
