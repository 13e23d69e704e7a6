"""Lists of hosts as Slurm writes them: gpu[01-04,07],login."""

import re
from collections.abc import Iterable
from itertools import groupby, product

MAX_HOSTS = 20_000
MAX_REPEATS = 10  # how often, on average, a full list may name each host
# No leading dash, which ssh and Slurm would take for an option.
_HOST = re.compile(r"([A-Za-z0-9_][\w.-]*@)?[A-Za-z0-9][A-Za-z0-9._-]{0,62}", re.ASCII)


def _numbers(ranges: str) -> list[str]:
    numbers: list[str] = []
    for part in ranges.split(","):
        if not (ends := re.fullmatch(r"\s*([0-9]{1,9})(?:-([0-9]{1,9}))?\s*", part)):
            raise ValueError(f"'[{ranges}]' is no range. Write it like [01-04,07].")
        first, last = int(ends[1]), int(ends[2] or ends[1])
        if not 0 <= last - first < MAX_HOSTS - len(numbers):
            raise ValueError(f"'[{ranges}]' runs backwards, or names over {MAX_HOSTS:,} hosts. Correct it.")
        numbers += [f"{number:0{len(ends[1])}}" for number in range(first, last + 1)]
    return numbers


def expand(texts: Iterable[str]) -> list[str]:
    """Each host once, in the order given. Raises ValueError."""
    hosts: dict[str, None] = {}
    named = 0
    for pattern in (p for text in texts for p in re.findall(r"(?:\[[^][]*\]|[^,\s])+", text)):
        parts = re.split(r"\[([^][]*)\]", pattern)
        if len(parts) > 20:
            raise ValueError(f"'{pattern[:80]}' has too many ranges. Write it like rack[1-4]gpu[01-04].")
        for pieces in product(*(_numbers(p) if at % 2 else [p] for at, p in enumerate(parts))):
            if not _HOST.fullmatch(host := "".join(pieces)):
                raise ValueError(f"'{host[:80]}' is no host name. Write names or ranges, like gpu[01-04].")
            hosts[host] = None
            named += 1
            if len(hosts) > MAX_HOSTS or named > MAX_HOSTS * MAX_REPEATS:
                raise ValueError(f"that is more than {MAX_HOSTS:,} hosts. Split them into several targets.")
    return list(hosts)


def in_order(host: str) -> tuple[str, int, str]:
    """A sort key that puts n2 before n10."""
    stem = host.rstrip("0123456789")
    return stem, len(host) - len(stem), host


def compress(hosts: Iterable[str]) -> str:
    written = []
    for (stem, numbered), group in groupby(
        sorted(set(hosts), key=in_order), lambda host: (in_order(host)[0], 0 < in_order(host)[1] < 10)
    ):
        names = list(group)
        if len(names) == 1 or not numbered:
            written += names
            continue
        runs: list[list[str]] = []
        for number in (name[len(stem) :] for name in names):
            if runs and number == f"{int(runs[-1][-1]) + 1:0{len(runs[-1][0])}}":
                runs[-1].append(number)
            else:
                runs.append([number])
        written.append(
            f"{stem}[{','.join(run[0] + (f'-{run[-1]}' if len(run) > 1 else '') for run in runs)}]"
        )
    return ",".join(written)
