"""The variables of a watched process. They explain a difference in its outputs, and are none themselves."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping

from ...portable.variables import SECRET
from .states import short

UNSET, SET = "unset", "set"
ZONE = "/etc/localtime"
_PLAIN = re.compile(r"TZ|LANG|LANGUAGE|LC_[A-Z]+")  # native code reads these, and they hold no secret
# What one login, terminal or job has and the next has not.
_OF_A_LOGIN = re.compile(
    r"_|(OLD)?PWD|SHLVL|SHELL|USER|LOGNAME|MAIL|HOSTNAME|DISPLAY|PS\d|LS_COLORS|(COLOR)?TERM\w*|TMUX\w*|TMPDIR"
    r"|INVOCATION_ID|JOURNAL_STREAM|(SSH|XDG|DBUS|SYSTEMD|SUDO|SLURMD?|SRUN|PMIX?|PYTEST|QUALIFY|GIT_PYTHON|BASH_FUNC)_.*"
)


def is_of_a_login(name: str) -> bool:
    return bool(_OF_A_LOGIN.fullmatch(name))


def _shown(name: str, value: str | None) -> str:
    if value is None:
        return UNSET
    if _PLAIN.fullmatch(name) and re.fullmatch(r"[\w+:.,@<>-][\w/+:.,@<>-]{0,40}", value, re.ASCII):
        return value
    return SET if SECRET.search(name) else short(value)


def variables(environ: Mapping[str, str], read: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those that were read, and the others that are set, which native code may have read."""
    used = {*read, "TZ", "LANG", "LC_ALL", *filter(_PLAIN.fullmatch, environ)}
    shown = {name: _shown(name, environ.get(name)) for name in sorted({*used, *environ})}
    own = {name: value for name, value in shown.items() if name in used}
    others = {name: shown[name] for name in sorted(environ) if name not in used and not is_of_a_login(name)}
    return own | {ZONE: short(os.path.realpath(ZONE))}, others
