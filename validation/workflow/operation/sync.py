"""Fetches other people's records from the Git remote, and publishes this clone's."""

import re
from dataclasses import dataclass

from validation.ledger import clock
from validation.ledger.records import HEAD, RECORD
from validation.schema.errors import QualifyError
from validation.storage.git import GitError, MergeError
from validation.workflow.records.abandoned_runs import abandoned
from validation.workflow.workspace import Workspace

AUTHOR = "Review page"  # of a merge, which nobody signs
PUBLISH_TRIES = 3
# By what Git or ssh says. In another language, only its own words are shown.
_CAUSES = {
    "permission denied|authentication failed|could not read (username|password)|host key|error: 40[13]": (
        "this machine is not allowed in"
    ),
    "hook declined|protected branch": "the server refuses it",
    "fetch first|non-fast-forward|cannot lock ref": "others kept publishing at the same moment",
    "resolve host|connect|timeout|timed out|not appear to be a git|not found|unable to access": (
        "it cannot be reached"
    ),
    "during a merge": "someone's merge is unfinished",
    "would be overwritten": "files here have edits that are not committed",
}


@dataclass(frozen=True)
class SyncResult:
    remote: str
    time: str
    failure: str = ""  # for anyone
    git_said: str = ""  # for whoever mends it


def sync(workspace: Workspace) -> SyncResult | None:
    """None without a remote. A failure leaves the workspace as it was."""
    git = workspace.git
    remote = git.remote() if git.exists else None
    if remote is None:
        return None
    for tries_left in reversed(range(PUBLISH_TRIES)):
        try:
            _fetch(workspace, remote)
        except (GitError, QualifyError, OSError) as cause:
            consequence = "Newer records may exist, and yours are not published."
            return _failed(remote, f"fetch from {remote}", cause, consequence)
        try:
            if entries := git.unpublished(remote):
                git.publish(remote, entries[-1])
            break
        except (GitError, OSError) as cause:
            # Someone else may have published since the fetch. Fetching again settles that.
            if not tries_left:
                consequence = "Your records are saved here, and only here."
                return _failed(remote, f"publish to {remote}", cause, consequence)
    return SyncResult(remote, clock.now())


def _failed(remote: str, what: str, cause: Exception, consequence: str) -> SyncResult:
    why, said = str(cause).partition("\n")[0].rstrip("."), ""
    if isinstance(cause, GitError) and not isinstance(cause, MergeError):
        said = cause.said
        known = (words for signs, words in _CAUSES.items() if re.search(signs, said, re.IGNORECASE))
        why = next(known, "Git reported an error")
    failure = f"Could not {what}: {why}. {consequence} If it lasts, tell an engineer."
    return SyncResult(remote, clock.now(), failure, said)


def _fetch(workspace: Workspace, remote: str) -> None:
    workspace.git.fetch(remote)
    with workspace.locked():
        workspace.git.commit("Commit records", AUTHOR)
        _join(workspace, remote)
        workspace.records()  # what is damaged is not passed on


def _join(workspace: Workspace, remote: str) -> None:
    incoming = workspace.git.incoming(remote)
    if not incoming:
        return
    for path, how in incoming.items():
        name = path.removeprefix("records/")
        if name == path:
            if _running(workspace):
                raise MergeError(f"it changes {path}, which must wait until the run here has ended")
        elif RECORD.fullmatch(name) and how not in ("AD" if HEAD.fullmatch(name) else "A"):
            raise MergeError(f"it alters or removes {path}")
    with workspace.git.joined(remote, AUTHOR):
        workspace.records()


def _running(workspace: Workspace) -> bool:
    ended = abandoned(workspace, workspace.records().view)
    return len(ended) < len(list((workspace.kept / "runs").glob("*")))
