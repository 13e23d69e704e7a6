"""Fetches other people's records from the Git remote, and publishes this clone's."""

from dataclasses import dataclass

from validation.ledger import clock
from validation.ledger.records import HEAD, RECORD
from validation.schema.errors import QualifyError
from validation.storage.git import GitError
from validation.workflow.records.abandoned_runs import abandoned
from validation.workflow.workspace import Workspace

AUTHOR = "Review page"  # of a merge, which nobody signs


@dataclass(frozen=True)
class SyncResult:
    remote: str
    time: str
    failure: str = ""


def sync(workspace: Workspace) -> SyncResult | None:
    """None without a remote. A failure leaves the workspace as it was."""
    git = workspace.git
    remote = git.remote() if git.exists else None
    if remote is None:
        return None
    failed = f"Could not fetch from {remote} ({{}}). Newer records may exist, and yours are not published."
    try:
        git.fetch(remote)
        with workspace.locked():
            git.commit("Commit records", AUTHOR)
            _join(workspace, remote)
            workspace.records()  # what is damaged is not passed on
        failed = f"Could not publish to {remote} ({{}}). Your records are saved here, and only here."
        if entries := git.unpublished(remote):
            git.publish(remote, entries[-1])
    except (GitError, QualifyError, OSError) as cause:
        return SyncResult(remote, clock.now(), failed.replace("{}", str(cause).splitlines()[0].rstrip(".")))
    return SyncResult(remote, clock.now())


def _join(workspace: Workspace, remote: str) -> None:
    incoming = workspace.git.incoming(remote)
    if not incoming:
        return
    for path, how in incoming.items():
        name = path.removeprefix("records/")
        if name == path:
            if _running(workspace):
                raise GitError(f"it changes {path}, which must wait until the run here has ended")
        elif RECORD.fullmatch(name) and how not in ("AD" if HEAD.fullmatch(name) else "A"):
            raise GitError(f"it alters or removes {path}")
    with workspace.git.joined(remote, AUTHOR):
        workspace.records()


def _running(workspace: Workspace) -> bool:
    ended = abandoned(workspace, workspace.records().view)
    return len(ended) < len(list((workspace.kept / "runs").glob("*")))
