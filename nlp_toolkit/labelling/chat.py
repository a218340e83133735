"""One yes/no question to an OpenAI-compatible server. Whatever goes wrong is an error, and never a no."""

import json
import time
from contextlib import suppress
from typing import Any

from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.answers import INSTRUCTIONS, SCHEMA, Answer, read_answer
from nlp_toolkit.labelling.endpoint import KEY_VARIABLE, Endpoint, NoReply

MOST_TOKENS, LONGEST_WAIT, MOST_UNANSWERED = 400, 60, 10
_REFUSALS = {
    401: f"wants a key. Put it in the environment variable {KEY_VARIABLE}",
    403: f"refuses access. Check the key in the environment variable {KEY_VARIABLE}",
    404: "does not know that path or model. Check --llm, and that --url ends in /v1",
}


class Chat:
    def __init__(self, endpoint: Endpoint, llm: str, retries: int, seed: int) -> None:
        self._endpoint = endpoint
        self._retries = retries
        self._unanswered = 0
        self._ever_reached = False
        schema = {"type": "json_schema", "json_schema": {"name": "finding", "strict": True, "schema": SCHEMA}}
        self._request: dict[str, Any] = {
            "model": llm,
            "seed": seed,
            "max_tokens": MOST_TOKENS,
            "response_format": schema,
        }

    def ask(self, question: str, text: str) -> Answer:
        messages = [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": f"Report: {json.dumps(text, ensure_ascii=False)}\n\nQuestion: {question}"},
        ]
        wait = 0.0
        for attempt in range(self._retries + 1):
            time.sleep(wait)
            wait = 0.5 * 2**attempt
            try:
                # Asked again at temperature 0, a model would repeat a bad answer.
                body = self._request | {
                    "messages": messages,
                    "temperature": 0.4 if attempt else 0,
                    "seed": self._request["seed"] + attempt,
                }
                response = self._endpoint.post(body)
            except NoReply as error:
                answer = Answer(None, error=str(error))
                reached = False
                continue
            if reached := response.is_success:
                if not (answer := read_answer(response, text)).error:
                    break
                wait = 0
            elif (
                refusal := _REFUSALS.get(response.status_code)
                or response.is_redirect
                and "redirects, which is not followed. Give its own address"
            ):
                raise InputError(f"The server {refusal}.")
            else:
                answer, reached = Answer(None, error=f"HTTP {response.status_code}"), True
                if response.status_code < 500 and response.status_code not in (408, 429):
                    break
                with suppress(ValueError):
                    wait = max(0.0, min(LONGEST_WAIT, float(response.headers.get("Retry-After", wait))))
        self._unanswered = 0 if reached else self._unanswered + 1
        if self._unanswered >= MOST_UNANSWERED or answer.error == "no connection" and not self._ever_reached:
            raise InputError(
                f"The server does not answer ({answer.error}). Check that it runs at --url, or raise --timeout. "
                "Run the same command again to resume."
            )
        self._ever_reached |= reached
        return answer
