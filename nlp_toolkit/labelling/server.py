"""The review page's server, which only this computer can reach."""

import hmac
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Flask, Response, abort, render_template, request

from nlp_toolkit.data.labels import BLANK, YES_NO
from nlp_toolkit.data.reports import refuse_blank_patients
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import column_key
from nlp_toolkit.labelling.project import Project, fingerprint_of
from nlp_toolkit.labelling.session import MODES, Session, random_order

HOST = "127.0.0.1"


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


def label_classes(labels: Sequence[str] | Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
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
