"""A server that speaks OpenAI's chat protocol as the writer: Ollama, llama.cpp, vLLM and others.

Each draft is a request of its own, with its own seed, since many servers ignore or refuse `n`. The
client retries 408, 409, 429, 5xx, lost connections and silence, and honours Retry-After.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from ctrlgen.errors import InputError
from ctrlgen.writers.brief import Brief, continuing
from ctrlgen.writers.cleaning import clean_reply
from ctrlgen.writers.writer import Draft, Writer, WriterError

KEY = "CTRLGEN_WRITER_KEY"
TIMEOUT = 120.0  # seconds of silence. A local server may first have to load its model.
RETRIES = 2
AT_ONCE = 4  # requests
REASONING_PIECES = 4096  # the room that is added once a model is seen to reason before it answers


class _Message(BaseModel):
    content: str | None = None  # reasoning that a server sets apart is in other fields


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class ServerWriter(Writer):
    def __init__(self, name: str) -> None:
        """`name` is URL#MODEL. Nothing is sent before the first draft is asked for."""
        import openai

        self.url, self.model = parse_server(name)
        self.name, self._key = name, os.environ.get(KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY} holds a character that no key has. Set it again.")
        # Only the named server is contacted: no proxy from the environment, and no redirect.
        http = openai.DefaultHttpxClient(
            trust_env=False, follow_redirects=False, event_hooks={"request": [self._set_headers]}
        )
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key="replaced by _set_headers",
            timeout=TIMEOUT,
            max_retries=RETRIES,
            http_client=http,
        )
        self._refused = frozenset[str]()  # parameters that this server does not take
        self._extra_pieces = 0

    def drafts(self, brief: Brief, seeds: Sequence[int]) -> list[Draft]:
        if not seeds:
            return []
        # The first goes alone, so that a server that is down or refuses is not asked many times.
        choices = [self._choice(brief, seeds[0])]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            choices += pool.map(lambda seed: self._choice(brief, seed), seeds[1:])
        if not any((choice.message.content or "").strip() for choice in choices):
            reason = choices[0].finish_reason or "none given"
            raise WriterError(f"{self.name} sent only empty replies (finish reason: {reason}).")
        return [Draft(_text(choice, brief)) for choice in choices]

    def _choice(self, brief: Brief, seed: int) -> _Choice:
        """One reply. If it holds no text it is asked for again, with more room if it ran out."""
        choice = self._complete(brief, seed, self._refused)
        if _text(choice, brief):
            return choice
        if choice.finish_reason == "length":
            self._extra_pieces = REASONING_PIECES
        return self._complete(brief, seed + 1, self._refused)

    def _complete(self, brief: Brief, seed: int, refused: frozenset[str]) -> _Choice:
        """A parameter that the server refuses by name is left out, from now on if that helps."""
        import openai

        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        wanted = {
            limit: brief.max_pieces + self._extra_pieces,
            "temperature": brief.instructions.temperature,
            "seed": seed % 2**31,  # some servers read it as a 32-bit number
        }
        options = {name: value for name, value in wanted.items() if name not in refused}
        body = {"model": self.model, "messages": continuing(brief), **options}
        try:
            # As text, since the client's own types accept a reply of any shape.
            reply = self._client.post("/chat/completions", body=body, cast_to=str)
            self._refused |= refused
            return _Completion.model_validate_json(reply).choices[0]
        except openai.APIStatusError as error:
            named = {name for name in options if name in error.response.text}
            if error.status_code in (400, 422) and named - {"max_completion_tokens"}:
                return self._complete(brief, seed, refused | named)
            problem = self._explain(error.status_code, error.response.text)
        except openai.APITimeoutError:
            problem = f"did not answer in {TIMEOUT:g} seconds, {RETRIES + 1} times."
        except openai.APIConnectionError as error:
            problem = f"cannot be reached ({error.__cause__}). Is the server running?"
        except ValidationError:
            problem = "sent something other than a chat completion. The URL usually ends in /v1."
        raise WriterError(f"{self.name} {problem}")

    def _explain(self, status: int, body: str) -> str:
        body = body.replace(self._key, "[the key]") if self._key else body
        said = "".join(filter(str.isprintable, " ".join(body.split())))[:200]
        advice = {
            3: "Redirects are not followed: give the final URL.",
            401: f"Set {KEY} to the server's key.",
            403: f"Check the key in {KEY}.",
            404: "Check the model's name, and the URL, which usually ends in /v1.",
            429: "It is limiting requests: try again later.",
            5: "Try again later.",
        }
        hint = advice.get(status) or advice.get(status // 100, "")
        return f"answered {status} ({said or 'no message'}). {hint}".strip()

    def _set_headers(self, request: Any) -> None:
        """Replace the client's headers, which may hold keys and account names from OPENAI_*."""
        for name in set(request.headers) - {"content-length"}:
            del request.headers[name]
        request.headers["host"] = request.url.netloc.decode("ascii")
        request.headers["accept"] = request.headers["content-type"] = "application/json"
        request.headers["user-agent"] = "ctrlgen"
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


def _text(choice: _Choice, brief: Brief) -> str:
    cut_off = choice.finish_reason in ("length", "content_filter")
    return clean_reply(choice.message.content or "", brief, cut_off=cut_off)


def parse_server(name: str) -> tuple[str, str]:
    url, _, model = name.partition("#")
    usage = "write a server as URL#MODEL, as in http://localhost:11434/v1#llama3.2."
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError as error:
        raise InputError(usage) from error
    if "@" in parts.netloc or parts.query:
        raise InputError(f"a server's URL may hold no password or query. Put its key in {KEY}.")
    if not (valid and url.isprintable() and model.strip()):
        raise InputError(usage)
    return url.rstrip("/").removesuffix("/chat/completions"), model.strip()
