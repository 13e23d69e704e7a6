"""The `reads` kind: what a workload opens, lists and calls, against the list that approval froze."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Self

from pydantic import PrivateAttr, ValidationError

from validation.oq.models.common import Data, listed
from validation.oq.models.outputs import OutputsTest
from validation.portable.fact_names import ABSENT, CALLS, LINK, LISTED, READ, SOUGHT, path_in
from validation.readers.userfile import decoded
from validation.schema.base import Model, Text
from validation.schema.exhibits import Table
from validation.schema.facts import Facts, printed
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive
from validation.schema.usage import State
from validation.schema.workload import STACK_FACTS

REMEDY = "Undo that, or propose the list anew for approval: `qualify reference --reads`."
MOST_ROWS, MOST_IN_FOLDER = 25, 5
_WORDS = {READ: "Reads", LISTED: "Lists", LINK: "Follows", SOUGHT: "Looks for", CALLS: "Calls"}


class WatchedRead(Model):
    """One pass of a workload."""

    own: dict[str, State]
    packages: tuple[str, ...]
    unseen: tuple[str, ...]


class ReadsList(Model):
    """The file that `init` and `qualify reference` write."""

    targets: dict[str, WatchedRead]


def read_list(path: Path) -> ReadsList:
    """Raises ValueError."""
    try:
        return ReadsList.model_validate_json(decoded(path.read_bytes(), path))
    except (OSError, ValidationError) as cause:
        raise ValueError(
            f"{path} is missing, or no list of reads. Write it: `qualify reference --reads`."
        ) from cause


class ReadsTest(OutputsTest):
    approved: Text  # the list's file
    _list: ReadsList = PrivateAttr()

    def with_files(self, path_of: Callable[[str], Path]) -> Self:
        test = super().with_files(path_of)
        test._list = read_list(path_of(self.approved))
        return test

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        freeze(self.approved)
        passes, states = self._list.targets.values(), dict[str, list[State]]()
        for fact, state in (pair for each in passes for pair in each.own.items()):
            if state not in states.setdefault(fact, []):
                states[fact].append(state)
        packages = {name for each in passes for name in each.packages if name.startswith("package.")}
        criterion: Data = {
            "workload": self.workload,
            "reads": states,
            "packages": sorted(map(path_in, packages)),
        }
        criterion["unseen"] = sorted({why for each in passes for why in each.unseen})
        count = sum(own != [ABSENT] for own in states.values())
        expected = "Beside its frozen files, its packages and the operating system, the workload reads "
        expected += f"only what is on the approved list ({count:,}), as it was then" if count else "nothing"
        if criterion["unseen"]:
            expected += f". Only what Python opens is seen, since {' and '.join(criterion['unseen'])}"
        yield CaseDraft(criterion, expected, self.request(freeze))


def unapproved(approved: dict[str, list[State]], seen: dict[str, State]) -> Iterator[str]:
    """Looking in vain is harmless, unless it is for something that was there."""
    present = {path_in(fact) for fact, states in approved.items() if ABSENT not in states}
    for fact, state in seen.items():
        if state == ABSENT:
            if path_in(fact) in present:
                yield f"{path_in(fact)} (now absent)"
        elif fact not in approved or approved[fact] == [ABSENT]:
            yield f"{path_in(fact)} (new)"
        elif state not in approved[fact]:
            yield f"{path_in(fact)} (changed)"


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    seen = WatchedRead.model_validate(data["reads"])
    if others := list(dict.fromkeys(unapproved(criterion["reads"], seen.own))):
        return decided(False, f"It read what was not approved: {listed(others)}", REMEDY)
    if unseen := [why for why in seen.unseen if why not in criterion["unseen"]]:
        return inconclusive(
            Reason.NOT_MEASURED,
            f"Not all of its reads were seen, since {unseen[0]}.",
            "Allow tracing, or have that approved: `qualify reference --reads`.",
        )
    count = sum(state != ABSENT for state in seen.own.values())
    return decided(True, f"All that it read is approved ({count:,})" if count else "It read nothing else")


def _briefly(fact: str, states: list[State]) -> str:
    if fact.startswith(LISTED):
        return "; or ".join(listed(state, 6) or "empty" for state in states)
    texts = (printed(state) for state in states if not fact.startswith(CALLS))
    return "; or ".join(f"SHA-256 {text[:16]}…" if len(text) == 64 else text for text in texts)


def for_approval(criterion: Data) -> Iterator[Table]:
    """A folder's many files take one row. The protocol carries the whole list as data."""
    reads = {fact: states for fact, states in criterion["reads"].items() if states != [ABSENT]}
    folders = {fact: str(PurePosixPath(path_in(fact)).parent) for fact in reads if fact.startswith(READ)}
    many = {folder: count for folder, count in Counter(folders.values()).items() if count > MOST_IN_FOLDER}
    rows = [
        (word, path_in(fact), _briefly(fact, states))
        for family, word in _WORDS.items()
        for fact, states in reads.items()
        if fact.startswith(family) and folders.get(fact) not in many
    ]
    rows += [("Reads", f"{folder}/", f"{count:,} files, each by hash") for folder, count in many.items()]
    note = (
        f"{len(rows) - MOST_ROWS:,} more rows are in this document's data. " if len(rows) > MOST_ROWS else ""
    )
    if absent := len(criterion["reads"]) - len(reads):
        note += f"It looks for {absent:,} more files, and finds none. "
    note += (
        f"It uses {len(criterion['packages']):,} Python packages: "
        f"{listed(criterion['packages'], 12) or 'none'}."
    )
    rows = rows[:MOST_ROWS] or [("Reads", "Nothing else", "")]
    yield Table(
        f"What {criterion['workload']} reads beside its frozen files",
        ("It", "What", "Which is"),
        rows,
        note,
    )


TEST_TYPE = TestType(
    name="reads",
    schema=ReadsTest,
    judge=judge,
    method=(
        "While the workload answers every sample, each path that it or a child process opens, lists, runs or "
        "looks for is traced, and each service that it connects to. A file that it writes, or that a package "
        "or the operating system provides, is not on the list; change control watches the last two. Every "
        "other read must be on the approved list, and find what it found then."
    ),
    depends_on=STACK_FACTS,
)
