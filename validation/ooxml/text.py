"""Users' text as WordprocessingML. The signature block depends on these rules, so they never change."""

import re

# What XML forbids, and what is invisible or would reorder the text around it.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_TEXT = '<w:t xml:space="preserve">'


def visible(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def escaped(text: str) -> str:
    """The text of an element, as canonical XML writes it."""
    return visible(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def in_run(text: str, quote: str = '"') -> str:
    """What goes between <w:t> and </w:t>. An entity for `quote` makes it safe in an attribute too."""
    xml = escaped(text).replace('"', quote)
    return xml.replace("\n", f"</w:t><w:br/>{_TEXT}").replace("\t", f"</w:t><w:tab/>{_TEXT}")


def moment(time: str) -> str:
    """2026-01-31T09:30:00Z becomes 2026-01-31 09:30:00 UTC."""
    return re.sub(r"^([0-9-]{10})T([0-9:.]+)Z$", r"\1 \2 UTC", time)
