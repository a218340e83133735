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

HOST = "127.0.0.1"  # only this computer can reach the page
NONCE_BYTES = 16  # as the Content Security Policy's standard advises
LONGEST_RATER = 60  # characters of a name, which is stored with every answer
MOST_CLASSES = 34  # each has a key of its own on the page
RESERVED_NAMES = {"", "report_id", "patient_id", "text", "rater"}  # the exports' own columns
REQUEST_FIELDS = ("rater", "mode")
ANSWER_FIELDS = (*REQUEST_FIELDS, "report", "label", "value")


def open_session(
    reports: pd.DataFrame, classes: dict[str, list[str]], folder: Path, overlap: float, seed: int
) -> Session:
    """Begin the project in `folder`, or go on with it if it was begun on the same reports and classes."""
    if "patient_id" in reports:
        refuse_blank_patients(reports)
    patients = reports.get("patient_id", reports["report_id"]).str.casefold()
    project = Project(folder)
    has_answers = bool(project.entries())
    fingerprint = fingerprint_of(reports)
    if project.setting("reports", fingerprint, replace=not has_answers) != fingerprint:
        raise InputError(
            f"The project in {folder} was begun on other reports, ids or patients, and its random sample "
            "holds only for those. Give the same file and columns, or a new `project`."
        )
    earlier = project.setting("labels", {}) if has_answers else {}
    _require_same_spelling(earlier, classes)
    every_label = project.setting("labels", earlier | classes, replace=True)
    order, lot = random_order(patients, reports["report_id"], project.setting("seed", seed))
    has_text = (reports["text"].str.strip() != "").to_numpy()
    order = order[has_text[order]]
    if not len(order):
        raise InputError("Every report is empty. Check `text`.")
    return Session(project, reports, classes, list(every_label), order, lot < overlap)


def make_app(session: Session, token: str, rater: str) -> Flask:
    app = Flask(__name__)
    nonce = secrets.token_urlsafe(NONCE_BYTES)

    @app.before_request
    def admit() -> None:
        """Checking the host stops DNS rebinding; checking the origin and the token stops other pages."""
        port = request.environ["SERVER_PORT"]
        is_our_host = request.headers.get("Host") in (f"{HOST}:{port}", f"localhost:{port}")
        our_origin = f"http://{request.host}"
        is_our_origin = request.headers.get("Origin", our_origin) == our_origin
        given = request.headers.get("X-Token") or request.args.get("token", "")
        has_token = hmac.compare_digest(given.encode(), token.encode())
        if not (is_our_host and is_our_origin and has_token):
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
        body = _request_body(ANSWER_FIELDS if action == "answer" else REQUEST_FIELDS)
        typed_name = " ".join(body["rater"].lower().split())
        who = typed_name[:LONGEST_RATER] or rater
        problem = ""
        try:
            if action == "answer":
                session.answer(who, body["report"], body["label"], body["value"])
            elif action == "undo":
                session.undo(who)
        except InputError as error:
            problem = str(error)
        return session.show(who, body["mode"]) | {"problem": problem}

    return app


def _request_body(fields: Sequence[str]) -> dict[str, str]:
    """The request's JSON, which must have a string for each of `fields`."""
    body = request.get_json()
    is_complete = isinstance(body, dict) and all(isinstance(body.get(name), str) for name in fields)
    if not is_complete or body["mode"] not in MODES:
        abort(400)
    return body


def _require_same_spelling(earlier: dict[str, list[str]], classes: dict[str, list[str]]) -> None:
    """A label that the project already has may gain classes, but must keep its name and those that it has."""
    for name, earlier_classes in earlier.items():
        for new_name, new_classes in classes.items():
            if column_key(new_name) != column_key(name):
                continue
            if new_name != name or not set(earlier_classes) <= set(new_classes):
                raise InputError(
                    f"This project has the label {name!r} with the classes {', '.join(earlier_classes)}. "
                    "Spell it the same way."
                )


def label_classes(labels: Sequence[str] | Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Each label's classes, which are yes and no unless they are given."""
    if isinstance(labels, str):
        labels = [labels]
    given = labels if isinstance(labels, Mapping) else dict.fromkeys(labels, ())
    classes = {}
    for name, values in given.items():
        classes[name.strip()] = [value.strip() for value in values] or list(YES_NO)
    keys = set(map(column_key, classes))
    if not classes or len(keys) < len(given) or keys & RESERVED_NAMES:
        raise InputError("Give each of `labels` a name of its own, other than report_id, patient_id, text or rater.")
    for name, values in classes.items():
        distinct = {value.casefold() for value in values} - BLANK
        if not 2 <= len(values) <= MOST_CLASSES or len(distinct) < len(values):
            raise InputError(
                f"{name!r} needs 2 to {MOST_CLASSES} different classes, and none that means blank, such as NA."
            )
    return classes
