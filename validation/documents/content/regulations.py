"""Which record speaks to which clause, and what stays the site's duty."""

from validation.documents.content.wording import Wording
from validation.schema.content import DocumentContent, Section

WORDS = Wording("regulations")


def cross_reference() -> DocumentContent:
    sections = []
    for regulation in WORDS.entry("regulations"):
        rows = [(row["clause"], row["subject"], row["record"], row["duty"]) for row in regulation["clauses"]]
        table = WORDS.table("clauses", rows)
        sections.append(Section(regulation["title"], regulation.get("text", ()), [table]))
    return WORDS.document("cross_reference", sections)
