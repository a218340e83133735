"""Whether a server dropped part of a prompt, as Ollama does without saying so.

Its tokenizer is unknown, so the count that it reports cannot be checked against the text. But a prompt that fills the
context gives itself away: when words are added, the count does not grow with them.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import httpx

from nlp_toolkit.labelling.llm.answers import MALFORMED

Messages = list[dict[str, str]]

MOST_BYTES_PER_TOKEN = 6  # English has 4 or 5. More is only a reason to test, so other languages raise no alarm
SMALLEST_CUT_PROMPT = 250  # tokens: Ollama may keep only half of a context, and 512 is a very small one
SLACK = 16  # tokens by which two counts may differ for reasons other than the padding
_PADDING = " report"  # at least one token for any tokenizer


class Usage(NamedTuple):
    prompt: int = 0  # 0 where the server does not say
    completion: int = 0
    from_ollama: bool = False


def read_usage(response: httpx.Response) -> Usage:
    with suppress(*MALFORMED):
        reply = response.json()
        usage = reply["usage"]
        prompt = int(usage["prompt_tokens"])
        cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
        if cached > prompt:  # then they were not included
            prompt += cached
        return Usage(prompt, int(usage.get("completion_tokens") or 0), reply.get("system_fingerprint") == "fp_ollama")
    return Usage()


def was_cut(messages: Messages, usage: Usage, count_tokens: Callable[[Messages], int], free: bool) -> bool:
    """True also if the answer did not fit, since the server then drops the prompt's start while it writes.

    `count_tokens` sends a request. Unless those are `free`, they are kept for doubtful cases.
    """
    if usage.prompt <= 0:
        return False
    room_needed = max(usage.completion, SLACK)
    padding = _PADDING * (room_needed + SLACK)
    if usage.prompt >= _fewest_tokens(messages):
        if usage.prompt < SMALLEST_CUT_PROMPT or not (free or usage.from_ollama):
            return False
        # This is quick, because the server still has the prompt in its cache.
        if count_tokens(_with_end(messages, padding)) >= usage.prompt + room_needed:
            return False
    # Some servers leave cached tokens out of the count, and a new start makes them count everything. If the start is
    # cut off, the plain prompt must not follow its twin, so it goes last.
    padded = count_tokens(_with_new_start(_with_end(messages, padding)))
    plain = count_tokens(_with_new_start(messages))
    return padded < plain + room_needed


def _fewest_tokens(messages: Messages) -> float:
    """From the words alone, because a long run of spaces or dashes may be a single token."""
    words = [word for message in messages for word in re.findall(r"[^\W_]+", message["content"])]
    return len(" ".join(words).encode()) / MOST_BYTES_PER_TOKEN


def _with_end(messages: Messages, end: str) -> Messages:
    *earlier, last = messages
    return [*earlier, last | {"content": last["content"] + end}]


def _with_new_start(messages: Messages) -> Messages:
    first, *later = messages
    return [first | {"content": f"{secrets.token_hex(4)} {first['content']}"}, *later]
