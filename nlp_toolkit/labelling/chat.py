"""One yes/no question to an OpenAI-compatible server. Whatever goes wrong is an error, and never a no."""

import ipaddress
import json
import os
import time
from contextlib import suppress
from typing import Any

import httpx

from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.answers import INSTRUCTIONS, SCHEMA, Answer, read_answer

KEY_VARIABLE = "NLP_TOOLKIT_API_KEY"
MOST_TOKENS, LONGEST_WAIT, MOST_UNANSWERED = 400, 60, 10
_REFUSALS = {
    401: f"wants a key. Put it in the environment variable {KEY_VARIABLE}",
    403: f"refuses access. Check the key in the environment variable {KEY_VARIABLE}",
    404: "does not know that path or model. Check --llm, and that --url ends in /v1",
}


def is_local(url: str) -> bool:
    """By the address as written. No name is looked up, so the check itself reaches nothing."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("--url must be a whole address, such as http://127.0.0.1:8080/v1.")
    with suppress(ValueError):
        return ipaddress.ip_address(address.host).is_loopback
    return address.host == "localhost"


class Chat:
    def __init__(self, url: str, llm: str, timeout: float, retries: int, seed: int) -> None:
        base = httpx.URL(url.rstrip("/").removesuffix("/chat/completions"))
        key, self._retries, self._unanswered, self._ever_reached = os.environ.get(KEY_VARIABLE), retries, 0, False
        # A proxy from the environment, or a redirect, could take the text off this computer; neither is followed.
        self._client = httpx.Client(
            base_url=base if base.path.strip("/") else base.join("/v1"),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            trust_env=False,
        )
        schema = {"type": "json_schema", "json_schema": {"name": "finding", "strict": True, "schema": SCHEMA}}
        self._request: dict[str, Any] = {
            "model": llm,
            "seed": seed,
            "max_tokens": MOST_TOKENS,
            "response_format": schema,
        }

    def close(self) -> None:
        self._client.close()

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
                response = self._client.post("chat/completions", json=body)
            except httpx.HTTPError as error:
                answer, reached = (
                    Answer(None, error="time-out" if isinstance(error, httpx.TimeoutException) else "no connection"),
                    False,
                )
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
