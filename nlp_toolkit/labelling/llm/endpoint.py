"""The connection to an OpenAI-compatible server: its address, key and certificate, and the time that it may take."""

import asyncio
import ipaddress
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
from anyio.from_thread import BlockingPortal, start_blocking_portal

from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.llm.answers import MALFORMED

KEY_VARIABLE = "NLP_TOOLKIT_API_KEY"
TIMED_OUT = "time-out"
NO_CONNECTION = "no connection"
_AZURE_PARAMETER = "api-version"
_ENTRA_TOKEN_START = "eyJ"  # as every JSON web token starts; Azure takes these as bearer tokens, unlike its keys


class NoReply(Exception):
    """The server sent no whole reply. The message is short enough for a cell of the output."""


@dataclass(frozen=True)
class Endpoint:
    """Threads share it. The client is asynchronous because only then can a request be ended at a deadline."""

    url: httpx.URL
    timeout: float
    client: httpx.AsyncClient
    portal: BlockingPortal
    key: str = field(repr=False)

    @property
    def secrets(self) -> list[str]:
        """What no message may repeat. Some gateways take their key in the address."""
        in_query = [value for name, value in self.url.params.multi_items() if name != _AZURE_PARAMETER]
        return [self.key, self.url.password, *in_query]

    def post(self, body: dict[str, Any]) -> httpx.Response:
        return self.portal.call(self._send, self.client.build_request("POST", self.url, json=body))

    def forwards(self, llm: str) -> bool:
        """Whether this is an Ollama that passes the model's requests on, as it does for a renamed cloud model."""
        listing = self.url.copy_with(path=self.url.path.removesuffix("/v1/chat/completions") + "/api/tags")
        name = llm.strip().lower()
        try:
            response = self.portal.call(self._send, self.client.build_request("GET", listing))
        except NoReply as error:
            if str(error) == TIMED_OUT:
                raise InputError("The server did not list its models in time. Raise `timeout`.") from None
            return False  # nothing can be sent to it, and the cache may have every answer
        with suppress(*MALFORMED):  # other servers have no such list
            models = response.json()["models"]
            forwarded = {model["name"].lower() for model in models if model.get("remote_host")}
            return name in forwarded or f"{name}:latest" in forwarded
        return False

    async def _send(self, request: httpx.Request) -> httpx.Response:
        try:
            return await asyncio.wait_for(self.client.send(request), self.timeout)
        except TimeoutError:
            raise NoReply(TIMED_OUT) from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise InputError(
                    "The server's certificate is not trusted, or is not for that address. If your institution issued "
                    "it, name the issuer's certificate in the environment variable SSL_CERT_FILE."
                ) from None
            raise NoReply(NO_CONNECTION) from None


@contextmanager
def connect(url: str, llm: str, timeout: float) -> Iterator[Endpoint]:
    address = _completions_url(_parsed(url), llm)
    key = os.environ.get(KEY_VARIABLE, "").strip()
    client = httpx.AsyncClient(
        headers=_key_header(address, key),
        verify=_certificates(address),
        timeout=None,  # it would apply to each read, and so never to a server that drips bytes
        limits=httpx.Limits(max_connections=None),  # `jobs` is the limit
        # A proxy from the environment, or a redirect, could take the text off this computer.
        trust_env=False,
        follow_redirects=False,
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Endpoint(address, timeout, client, portal, key)


def is_local(url: str) -> bool:
    """By the address as written. No name is looked up, so the check itself reaches nothing."""
    host = _parsed(url).host
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def is_cloud_model(llm: str) -> bool:
    """A local Ollama sends requests for these names to its maker's computers."""
    return llm.strip().lower().removesuffix(":latest").endswith(("-cloud", ":cloud"))


def _parsed(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and 0 <= (address.port or 0) < 2**16:
            return address
    raise InputError("`url` must be a whole address, such as http://127.0.0.1:8080/v1.")


def _completions_url(address: httpx.URL, llm: str) -> httpx.URL:
    """Only the path is completed, so a query stays as it is."""
    base = address.path.rstrip("/").removesuffix("/chat/completions")
    if _AZURE_PARAMETER in address.params and base in ("", "/openai"):
        base = f"/openai/deployments/{llm}"
    return address.copy_with(path=f"{base or '/v1'}/chat/completions")


def _key_header(address: httpx.URL, key: str) -> dict[str, str]:
    if not key:
        return {}
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"The key in {KEY_VARIABLE} has a character that no key has. Copy it again.")
    if _AZURE_PARAMETER in address.params and not key.startswith(_ENTRA_TOKEN_START):
        return {"api-key": key}
    return {"Authorization": f"Bearer {key}"}


def _certificates(address: httpx.URL) -> ssl.SSLContext | bool:
    """httpx ignores these two variables when it is told to ignore the environment's proxies."""
    file = os.environ.get("SSL_CERT_FILE") or None
    folder = os.environ.get("SSL_CERT_DIR") or None
    if address.scheme != "https" or not (file or folder):
        return True
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError:
        raise InputError("SSL_CERT_FILE does not name a file of PEM certificates. Correct it, or unset it.") from None
