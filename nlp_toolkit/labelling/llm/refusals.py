"""Why a server refused a request, in words that are safe to print."""

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby, pairwise
from textwrap import shorten
from urllib.parse import unquote

import httpx

from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.llm.answers import CONTEXT_TOO_SMALL, FILTERED, Answer
from nlp_toolkit.labelling.llm.endpoint import KEY_VARIABLE
from nlp_toolkit.privacy.wordlists import look_up

LONGEST_REASON = 300  # characters: room for a server's explanation, but not for its stack trace
HIDDEN = "[...]"
_REMEDIES = {  # for refusals that no other report and no other try will escape
    401: f"wants a key. Put it in the environment variable {KEY_VARIABLE}",
    403: f"refuses access. Check the key in the environment variable {KEY_VARIABLE}",
    404: "does not know that path or model. Check `llm`, and that `url` ends in /v1",
}
# Servers and reports both use these, and alone they say nothing of a patient.
_HARMLESS = re.compile(
    "the|is|are|was|be|has|of|to|in|for|with|this|or|and|not|no|available|context|error|limit|model|rate|request|size|"
    "temperature"
)
_PIECE = re.compile(r"[^\W_]+")
_OVERFLOW = re.compile(r"context (size|length|window)|prompt is too long", re.IGNORECASE)


def read_refusal(response: httpx.Response, private: Iterable[str]) -> Answer:
    """A failed answer, or InputError where going on is useless. Nothing in `private` is repeated."""
    message = server_message(response)
    reason = _without_echo(message, " ".join(private))
    if response.is_redirect:
        raise InputError("The server redirects, which is not followed. Give its own address.")
    if remedy := _REMEDIES.get(response.status_code):
        raise InputError(f"The server {remedy}.{quoting(reason)}")
    if _OVERFLOW.search(message):
        return Answer(None, error=CONTEXT_TOO_SMALL, reason=reason)
    if '"content_filter"' in response.text:
        return Answer(None, error=FILTERED, reason=reason)
    return Answer(None, error=f"HTTP {response.status_code}", reason=reason)


def is_refusal(response: httpx.Response) -> bool:
    """Some servers send an error with the status of a success."""
    with suppress(ValueError, AttributeError, RecursionError):
        if response.json().get("error"):
            return True
    return not response.is_success


def quoting(reason: str) -> str:
    """A sentence to end a message with."""
    return f' The server said: "{reason}"' if reason else ""


def server_message(response: httpx.Response) -> str:
    """As it was written, so it may hold the report. Servers nest it under various names."""
    try:
        message = response.json()
    except (ValueError, RecursionError):
        return "" if response.text.lstrip().startswith("<") else response.text  # a web page explains nothing
    while isinstance(message, dict | list) and message:
        if isinstance(message, list):
            message = message[0]
        else:
            message = next(filter(None, map(message.get, ("error", "message", "detail", "msg"))), "")
    return message if isinstance(message, str) else ""


def _without_echo(message: str, private: str) -> str:
    """Hide each word that may come from `private`, even if the server escaped it or cut it short."""
    private = private.casefold()
    private_pieces = _PIECE.findall(private)
    private_pairs = set(pairwise(private_pieces))

    def is_private(piece: str) -> bool:
        if _HARMLESS.fullmatch(piece):
            return False
        return piece in private_pieces or (piece in private and not look_up(piece).ordinary)

    words = html.unescape(unquote(message)).split()[:LONGEST_REASON]
    pieces = [_PIECE.findall(word.casefold()) for word in words]
    hide = [
        "\\" in word or not word.isprintable() or any(map(is_private, its_pieces))
        for word, its_pieces in zip(words, pieces, strict=True)
    ]
    for position, (before, after) in enumerate(pairwise(pieces)):
        if before and after and (before[-1], after[0]) in private_pairs:
            hide[position] = True
            hide[position + 1] = True
    shown = []
    for hidden, run in groupby(range(len(words)), hide.__getitem__):
        shown += [HIDDEN] if hidden else [words[position] for position in run]
    return shorten(" ".join(shown), LONGEST_REASON)
