"""An HTTP service, and the secrets that stay on the target."""

import re
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from validation.portable.variables import SECRET
from validation.schema.base import Model, Text, later
from validation.schema.fields import FreeForm, Variable
from validation.schema.inputs import FileRef, Freeze

Data = dict[str, Any]


def _address(url: str) -> str:
    parts = urlsplit(url)
    plain = url.isascii() and url.isprintable() and " " not in url
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not plain:
        raise ValueError("this is no address. Write https://HOST/PATH, with spaces and accents encoded.")
    if "@" in parts.netloc or any(SECRET.search(key) for key, _ in parse_qsl(parts.query)):
        raise ValueError("the address holds a secret, and records can never be erased. Remove it.")
    return url


Url = Annotated[Text, AfterValidator(_address)]


class Secret(Model):
    """Where the target keeps it. Only this place is recorded."""

    env: Variable | None = None
    file: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _never_written_out(cls, given: Any) -> Any:
        if not isinstance(given, dict) or ("env" in given) == ("file" in given):
            raise ValueError("a secret stays on the target. Write {env: VARIABLE} or {file: PATH}.")
        return given


class SecretHeader(Secret):
    prefix: Annotated[str, Field(pattern=r"^[ -~]*$", max_length=20)] = ""  # "Bearer "


class Service(Model):
    url: Url
    headers: dict[str, Any] = Field(default_factory=dict)
    ca: FileRef | None = None
    body: FreeForm = Field(default_factory=dict)  # with {input} and {unique}; by default the input itself
    answer: str = ""  # its place in the response: choices.0.text
    stream: bool = False
    tokens: str = "usage.completion_tokens"  # where a stream counts its tokens, if it does
    connections: Annotated[int, Field(ge=1, le=1000)] = 64
    version: Url | None = later(None)  # whose response says what is being served
    version_at: str = later("")  # its place in that response; by default the whole

    @field_validator("headers")
    @classmethod
    def _no_secret(cls, headers: Data) -> Data:
        checked: Data = {}
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
                raise ValueError(f"'{name}' is not a header's name. Use letters, digits and '-'.")
            private = SECRET.search(name) or re.search("authorization|cookie", name, re.IGNORECASE)
            if isinstance(value, str) and value.isprintable() and not private:
                checked[name] = str(value)
                continue
            try:
                checked[name] = SecretHeader.model_validate(value).model_dump()
            except ValueError:
                raise ValueError(
                    f"{name} must be one line, and a secret must stay on the target. "
                    'Write {env: VARIABLE} or {file: PATH}, with `prefix: "Bearer "` if it needs one.'
                ) from None
        return checked

    @field_validator("body")
    @classmethod
    def _takes_the_input(cls, body: Data) -> Data:
        if body and "{input}" not in repr(body):
            raise ValueError('it never holds the request. Write "{input}", in quotes, where that belongs.')
        return body

    def frozen(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        ca = freeze(self.ca) if self.ca else None
        return self.model_dump() | {"ca": ca}, (ca,) if ca else ()
