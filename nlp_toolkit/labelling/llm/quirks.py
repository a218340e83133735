"""What reasoning models need changed in a request. It is learnt from replies, as a deployment can have any name."""

import re
from collections.abc import Set
from contextlib import suppress
from enum import Enum, auto
from typing import Any

import httpx

from nlp_toolkit.labelling.llm.answers import MALFORMED, split_thoughts
from nlp_toolkit.labelling.llm.refusals import is_refusal, server_message

ANSWER_TOKENS = 400  # ample for a sentence, and soon ends a small model that repeats itself
THINKING_TOKENS = 4096  # thoughts count against the same limit as the answer
_REJECTION = re.compile(r"unsupported|not support|not allowed|not permitted|unrecognized|unknown|invalid|deprecated")


class Quirk(Enum):
    REJECTS_MAX_TOKENS = auto()
    REJECTS_TEMPERATURE = auto()
    THINKS = auto()
    MUST_THINK = auto()  # it rejects a request not to, or then writes nothing


def adapted(request: dict[str, Any], quirks: Set[Quirk], most_tokens: int | None = None) -> dict[str, Any]:
    request = dict(request)
    if Quirk.REJECTS_TEMPERATURE in quirks:
        del request["temperature"]
    if Quirk.REJECTS_MAX_TOKENS in quirks:
        request["max_completion_tokens"] = most_tokens or THINKING_TOKENS
    elif Quirk.THINKS in quirks:
        request["max_tokens"] = most_tokens or THINKING_TOKENS
        if Quirk.MUST_THINK not in quirks:
            request["reasoning_effort"] = "none"
    else:
        request["max_tokens"] = most_tokens or ANSWER_TOKENS
    return request


def quirks_shown(request: dict[str, Any], response: httpx.Response) -> set[Quirk]:
    if is_refusal(response):
        return _rejected(request, server_message(response).lower())
    with suppress(*MALFORMED):
        choice = response.json()["choices"][0]
        thoughts, content = split_thoughts(choice["message"])
        ran_out = choice.get("finish_reason") == "length"
        if "reasoning_effort" in request and not content:
            return {Quirk.MUST_THINK}
        if "max_tokens" in request and ran_out and (thoughts or not content):  # some servers hide the thoughts
            return {Quirk.THINKS}
    return set()


def _rejected(request: dict[str, Any], message: str) -> set[Quirk]:
    if "reasoning_effort" in request and re.search("reasoning|think", message):
        return {Quirk.MUST_THINK}
    if not _REJECTION.search(message):
        return set()
    by_parameter = {"max_tokens": Quirk.REJECTS_MAX_TOKENS, "temperature": Quirk.REJECTS_TEMPERATURE}
    # An echo rejects nothing: neither a report's word "temperature", nor the request's own keys.
    explanation = re.sub(r"""report:.*|\w+["']:""", "", message, flags=re.DOTALL)
    return {quirk for parameter, quirk in by_parameter.items() if parameter in explanation}
