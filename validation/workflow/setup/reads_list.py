"""The list of what a workload reads, as it is drafted for approval."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from validation.agent.watching.states import ENVIRONMENT
from validation.oq.models.common import listed
from validation.oq.models.reads import ReadsList, WatchedRead, read_list
from validation.portable.fact_names import ABSENT, LISTED, READ, UNSTEADY, path_in
from validation.schema.workload import Workload
from validation.storage.disk import replace_file
from validation.workflow.setup.workload_options import with_uses
from validation.workflow.workspace.pseudonyms import Pseudonymiser

Data = dict[str, Any]


def _folder(name: str) -> str:
    return str(PurePosixPath(name).parent)


def _caches(passes: Sequence[Data]) -> list[str]:
    """What one pass wrote and a later one read. A folder that a pass made stands for its files."""
    written = {name for seen in passes for name in seen["written"]}
    read = {path_in(fact) for seen in passes for fact, own in seen["reads"]["own"].items() if own != ABSENT}
    caches = set()
    for name in read & written:
        made = (str(folder) for folder in reversed(PurePosixPath(name).parents) if str(folder) in written)
        caches.add(next(made, name))
    inputs, folders = {_folder(name) for name in read - written}, Counter(map(_folder, caches))
    whole = {folder for folder, count in folders.items() if count > 5 and folder not in inputs}
    return sorted({f"{own}/*" if (own := _folder(name)) in whole else name for name in caches})


def _behind_caches(passes: Sequence[Data]) -> list[str]:
    """The files that only the first pass read, since later ones found their answers in a cache."""
    first, last = passes[0]["reads"]["own"], passes[-1]["reads"]["own"]
    written = {name for seen in passes for name in seen["written"]}
    names = (path_in(fact) for fact in first if fact.startswith(READ) and fact not in last)
    return [name for name in names if written and name not in written]


def with_caches(workload: Workload, passes: Sequence[Data], root: Path) -> Workload:
    """`workload` has absolute paths."""
    caches = (os.path.normpath(root.absolute() / own) for own in _caches(passes) if ENVIRONMENT not in own)
    model = workload.model.model_copy(update={"unwatched": (*workload.model.unwatched, *caches)})
    # A warm run never opens these, so they are frozen with the protocol.
    hidden = (os.path.normpath(root.absolute() / name) for name in _behind_caches(passes))
    return with_uses(workload.model_copy(update={"model": model}), filter(os.path.isfile, hidden))


def watched_in(passes: Sequence[Data]) -> WatchedRead:
    """The last one's. A name that only one pass looked for is made up anew each time."""
    last, written = passes[-1]["reads"], {name for seen in passes for name in seen["written"]}
    filled = set(map(_folder, written))
    own = {
        fact: state
        for fact, state in last["own"].items()
        if path_in(fact) not in written and not (fact.startswith(LISTED) and path_in(fact) in filled)
        if state != ABSENT or all(fact in seen["reads"]["own"] for seen in passes)
    }
    return WatchedRead.model_validate(last | {"own": own})


def warnings(passes: Sequence[Data]) -> Iterator[str]:
    watched = watched_in(passes)
    unsteady = [
        path_in(fact)
        for fact, state in watched.own.items()
        if state == UNSTEADY or any(seen["reads"]["own"].get(fact, state) != state for seen in passes)
    ]
    if unsteady:
        yield (
            f"{listed(unsteady, 5)} changed between two passes with nothing else changed, "
            "so no run will pass. "
            "Stop whatever writes to it or, if it moves no output, list it under `unwatched` of the model."
        )
    if caches := _caches(passes):
        yield (
            f"The workload wrote {listed(caches, 5)} and later read it, so that is taken for a cache, "
            "and listed "
            "under `unwatched`. If it is an input, such as a download, remove it there: "
            "`qualify reference --reads`."
        )
    if rewritten := passes[0]["rewritten"]:
        yield (
            f"The workload both reads and writes {listed(rewritten, 5)}, so only its outputs can show "
            "a change there, and each spot check takes a minute's worth. "
            "Keep inputs apart from what is written."
        )
    if elsewhere := [name for name in _behind_caches(passes) if name[0] in "/{" and not Path(name).exists()]:
        yield f"It read {listed(elsewhere, 5)} only to fill a cache. List that under `uses` of the model."
    if watched.unseen:
        yield (
            f"Not all of the workload's reads can be seen, since {' and '.join(watched.unseen)}. "
            "List the files that "
            "native code or another program opens under `uses` of the model. "
            "Every change will repeat its tests."
        )


def path_of(root: Path, name: str) -> Path:
    return root / "references" / f"{name}.reads.json"


def test_of(name: str) -> Data:
    own = {"workload": name, "approved": f"../{path_of(Path(), name).as_posix()}"}
    return {"type": "reads", "title": "It reads only what was approved", **own}


def write(path: Path, target: str, watched: WatchedRead, pseudonymiser: Pseudonymiser) -> bool:
    """Other targets' reads stay. Returns whether the list would now judge otherwise."""
    watched = watched.model_copy(update={"own": pseudonymiser.reads(watched.own)})
    try:
        known = read_list(path).targets
    except ValueError:
        known = {}

    def judged(own: WatchedRead) -> object:
        return own.unseen, {fact: state for fact, state in own.own.items() if state != ABSENT}

    if target in known and judged(known[target]) == judged(watched):
        return False
    data = ReadsList(targets=known | {target: watched}).model_dump(mode="json")
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, json.dumps(data, indent=1, sort_keys=True, ensure_ascii=False).encode() + b"\n")
    return True
