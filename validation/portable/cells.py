"""What a table's names and empty cells look like, for the controller and the agent alike."""

from __future__ import annotations

import re
import unicodedata

# What spreadsheets and NumPy write for a missing value. "NA" and "None" can be real names.
EMPTY = frozenset(("", "nan", "<na>", "#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#null!", "#num!"))
NO_NUMBER = EMPTY | {"na", "n/a", "null", "none", "-"}
ROW_NUMBERS = re.compile(r"Unnamed: \d+|__index_level_\d+__")  # a column of them, as pandas saves it


def name_key(name: str) -> str:
    """`Camera ID`, `camera-id` and `camera_id` are one column."""
    # macOS writes accents apart from their letters, and Turkish capitals put a dot on the I.
    folded = unicodedata.normalize("NFC", name.lstrip("\ufeff").strip().casefold().replace("i\u0307", "i"))
    return re.sub(r"[\s_-]+", "_", folded)
