"""One yes/no question to an OpenAI-compatible server. Whatever goes wrong is an error, and never a no."""

import json
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from itertools import count
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt

from nlp_toolkit.labelling.llm.answers import CONTEXT_TOO_SMALL, CUT_OFF, INSTRUCTIONS, SCHEMA, Answer, read_answer
from nlp_toolkit.labelling.llm.endpoint import Endpoint, NoReply
from nlp_toolkit.labelling.llm.quirks import Quirk, adapted, quirks_shown
from nlp_toolkit.labelling.llm.refusals import is_refusal, read_refusal
from nlp_toolkit.labelling.llm.truncation import Messages, read_usage, was_cut

RETRY_TEMPERATURE = 0.4  # asked again at 0, a model would repeat a bad answer
FIRST_PAUSE = 0.5  # seconds; it doubles with each try
LONGEST_PAUSE = 60  # seconds, as rate limits are mostly by the minute
_PASSING_TROUBLES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class Refused(Exception):
    def __init__(self, response: httpx.Response) -> None:
        self.response = response


class Chat:
    def __init__(self, endpoint: Endpoint, llm: str, retries: int, seed: int, remote: bool) -> None:
        self._endpoint = endpoint
        self._llm = llm
        self._retries = retries
        self._seed = seed
        self._remote = remote
        self._quirks: set[Quirk] = set()  # it only grows, so threads can share it

    def ask(self, question: str, text: str) -> Answer:
        """The first good answer, or the last failure."""
        attempts = count()
        retrying = Retrying(
            retry=retry_if_result(lambda outcome: outcome[1] is not None),
            wait=lambda state: min(_last_outcome(state)[1], LONGEST_PAUSE),
            stop=stop_after_attempt(self._retries + 1),
            retry_error_callback=_last_outcome,
            sleep=time.sleep,
        )
        answer, _ = retrying(lambda: self._try(question, text, next(attempts)))
        return answer

    def _try(self, question: str, text: str, attempt: int) -> tuple[Answer, float | None]:
        """The outcome, and the seconds to wait before another try if one could help."""
        usual_pause = FIRST_PAUSE * 2**attempt
        try:
            answer = self._answer(question, text, attempt)
        except NoReply as error:
            return Answer(None, error=str(error)), usual_pause
        except Refused as refusal:
            response = refusal.response
        else:
            return answer, None if answer.error in ("", CONTEXT_TOO_SMALL) else 0
        answer = read_refusal(response, [text, *self._endpoint.secrets])
        if response.is_server_error or response.status_code in _PASSING_TROUBLES:
            return answer, _pause_asked_for(response, usual_pause)
        return answer, None

    def _answer(self, question: str, text: str, attempt: int) -> Answer:
        prompt = f"Report: {json.dumps(text, ensure_ascii=False)}\n\nQuestion: {question}"
        messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}]
        request = {
            "model": self._llm,
            "messages": messages,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "finding", "strict": True, "schema": SCHEMA},
            },
            "seed": self._seed + attempt,
            "temperature": RETRY_TEMPERATURE if attempt else 0,
        }

        def count_tokens(trial: Messages) -> int:
            body = adapted(request | {"messages": trial}, self._quirks, most_tokens=1)
            return read_usage(_accepted(self._endpoint.post(body))).prompt

        response = self._complete(request)
        answer = read_answer(response, text)
        if answer.error != CUT_OFF and was_cut(messages, read_usage(response), count_tokens, free=not self._remote):
            return Answer(None, error=CONTEXT_TOO_SMALL)
        return answer

    def _complete(self, request: dict[str, Any]) -> httpx.Response:
        """A request is repeated at once, and at no cost in retries, whenever its reply shows a new quirk."""
        while True:
            allowed_for = self._quirks.copy()
            body = adapted(request, allowed_for)
            response = self._endpoint.post(body)
            new_quirks = quirks_shown(body, response) - allowed_for
            if not new_quirks:
                break
            self._quirks.update(new_quirks)
        return _accepted(response)


def _last_outcome(state: RetryCallState) -> Any:
    assert state.outcome is not None
    return state.outcome.result()


def _accepted(response: httpx.Response) -> httpx.Response:
    if is_refusal(response):
        raise Refused(response)
    return response


def _pause_asked_for(response: httpx.Response, otherwise: float) -> float:
    """Retry-After is either seconds or a date."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(value)
        date = date.replace(tzinfo=date.tzinfo or UTC)
        return max(0.0, date.timestamp() - time.time())
    return otherwise
