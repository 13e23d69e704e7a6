"""A protocol's regular expressions. `verify` evaluates a stranger's, so the engine must never backtrack."""

import functools

from pydantic_core import SchemaError, SchemaValidator, ValidationError, core_schema


@functools.lru_cache(maxsize=64)
def compiled(pattern: str) -> SchemaValidator:
    """Raises ValueError."""
    try:
        # First alone, so that a stray bracket cannot pair with those put around it.
        for text in (pattern, f"^(?s:{pattern})$"):
            validator = SchemaValidator(core_schema.str_schema(pattern=text, regex_engine="rust-regex"))
    except (SchemaError, UnicodeError) as cause:
        why = str(cause).splitlines()[-1].split("rror: ")[-1].rstrip(".")
        raise ValueError(f"'{pattern[:200]}' is not a regular expression: {why}. Correct it") from cause
    return validator


def matches(pattern: str, text: str) -> bool:
    """Whether the whole text does."""
    try:
        compiled(pattern).validate_python(text)
    except ValidationError as cause:
        if cause.errors()[0]["type"] != "string_pattern_mismatch":
            raise ValueError("the value is not text") from cause
        return False
    return True
