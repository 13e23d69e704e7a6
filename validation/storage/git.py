"""Git carries the records and adds nothing to their validity, so its failures are only warnings."""

import functools
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from validation.ledger.files import Folder
from validation.ledger.records import ENTRY, HEAD, RECORD

NETWORK_TIMEOUT_S = 30
# No hook, signing program or file monitor of the user's may run, fail or prompt.
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "log.showSignature=false",
    "gc.auto=0",
    "maintenance.auto=false",
)


class GitError(Exception):
    """Its text is the first line of what Git said."""

    def __init__(self, said: str) -> None:
        super().__init__(next(iter(said.splitlines()), ""))
        self.said = said


class MergeError(GitError):
    """Why what was fetched is not merged, in plain words."""


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @property
    def exists(self) -> bool:
        return (self.root / ".git").exists()

    @functools.cached_property
    def folder(self) -> Path | None:
        """Git's own. A worktree or submodule has a file that says where."""
        if (own := self.root / ".git").is_file():
            return next(map(Path, self._lines("rev-parse", "--absolute-git-dir")), None)
        return own if own.is_dir() else None

    def _git(self, *words: str, author: str | None = None, timeout: float | None = None) -> str:
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # or a missing git would fail the import
        import git

        # Named outright, since a hook that calls this tool passes on its own repository's.
        env = {"GIT_DIR": str(self.root / ".git"), "GIT_WORK_TREE": str(self.root)}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "GIT_NO_LAZY_FETCH": "1"}
        if timeout is None:  # no network is meant, so no transport command of the repository's may run
            env["GIT_ALLOW_PROTOCOL"] = ""
        if author:
            env |= {
                f"GIT_{who}_{what}": value
                for who in ("AUTHOR", "COMMITTER")
                for what, value in _identity(author)
            }
        timeout = None if os.name == "nt" else timeout  # GitPython refuses one there
        command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *words]
        try:
            status, out, errors = git.Git(self.root).execute(
                command, env=env, with_extended_output=True, with_exceptions=False, kill_after_timeout=timeout
            )
        except git.GitCommandNotFound as cause:
            raise GitError("git is not installed") from cause
        if status:
            raise GitError(str(errors or out) or f"git {words[0]} failed")
        return str(out)

    def _lines(self, *words: str) -> list[str]:
        """Nothing, where the question has no answer: no commit yet, no upstream."""
        try:
            return self._git(*words).splitlines()
        except GitError:
            return []

    def create(self) -> None:
        self._git("init", "--quiet", "--initial-branch=main")
        # Two clones that both added records then join with a plain `git pull`.
        self._git("config", "pull.rebase", "false")

    def _records_in(self, revision: str) -> set[str]:
        names = self._lines("ls-tree", "-r", "--name-only", revision, "--", "records")
        return {name.removeprefix("records/") for name in names}

    def commit(self, message: str, author: str, also: Iterable[Path] = ()) -> None:
        """Commit the records that Git lacks, and `also`. The user's own staged files stay staged."""
        present, committed = set(Folder(self.root / "records").names()), self._records_in("HEAD")
        names = [name for name in present - committed if RECORD.fullmatch(name)]
        # A commit that failed leaves its marker staged.
        staged = {name.removeprefix("records/") for name in self._lines("ls-files", "--", "records/heads")}
        gone = [f"records/{name}" for name in (committed | staged) - present if HEAD.fullmatch(name)]
        added = [f"records/{name}" for name in names]
        added += [path.relative_to(self.root).as_posix() for path in also if path.is_relative_to(self.root)]
        if not added and not gone:
            return
        with tempfile.TemporaryDirectory() as folder:
            listing = Path(folder) / "paths"
            selection = f"--pathspec-from-file={listing}", "--pathspec-file-nul"
            if added:
                listing.write_bytes(os.fsencode("\0".join(added)))
                self._git("add", "--force", *selection)
            listing.write_bytes(os.fsencode("\0".join(added + gone)))
            self._git(
                "commit",
                "--quiet",
                "--only",
                "--allow-empty",
                f"--message={message}",
                *selection,
                author=author,
            )

    def remote(self) -> str | None:
        remotes = self._lines("remote")
        branch = self._lines("branch", "--show-current") if remotes else []
        chosen = self._lines("config", f"branch.{branch[0]}.remote") if branch else []
        return next((name for name in (*chosen, "origin", *remotes) if name in remotes), None)

    def publish(self, remote: str, entry: str) -> None:
        if entry not in self._records_in("HEAD"):
            raise GitError("the entry is not committed")
        self._git(
            "push",
            "--quiet",
            "--no-verify",
            "--set-upstream",
            "--",
            remote,
            "HEAD",
            timeout=NETWORK_TIMEOUT_S,
        )

    def fetch(self, remote: str) -> None:
        self._git("fetch", "--quiet", "--", remote, timeout=NETWORK_TIMEOUT_S)

    def _upstream(self, remote: str) -> str | None:
        """The remote's branch, if it has been fetched."""
        names = self._lines("rev-parse", "--abbrev-ref", "@{upstream}") or [
            f"{remote}/{branch}" for branch in self._lines("branch", "--show-current")
        ]
        return next((n for n in names if self._lines("rev-parse", "--verify", f"refs/remotes/{n}")), None)

    def incoming(self, remote: str) -> dict[str, str]:
        """Each file that joining the fetched branch would touch, with Git's letter for how."""
        if not (name := self._upstream(remote)):
            return {}
        words = self._git("diff", "-z", "--name-status", "--no-renames", f"HEAD...refs/remotes/{name}")
        parts = words.split("\0")
        return dict(zip(parts[1::2], parts[::2], strict=False))

    def unpublished(self, remote: str) -> list[str]:
        """The committed entries that the fetched branch lacks."""
        name = self._upstream(remote)
        theirs = self._records_in(f"refs/remotes/{name}") if name else set()
        return sorted(filter(ENTRY.fullmatch, self._records_in("HEAD") - theirs))

    @contextmanager
    def joined(self, remote: str, author: str) -> Iterator[None]:
        """Merges the fetched branch, and takes the merge back if it or the block fails."""
        if self._lines("rev-parse", "--verify", "MERGE_HEAD"):
            raise MergeError("someone's merge is unfinished")
        before, theirs = self._git("rev-parse", "HEAD"), f"refs/remotes/{self._upstream(remote)}"
        try:
            self._git("merge", "--quiet", "--ff", "--no-edit", "--no-autostash", theirs, author=author)
        except GitError as cause:
            if clashing := self._lines("diff", "--name-only", "--diff-filter=U"):
                self._git("merge", "--abort")
                raise MergeError(f"both sides changed {clashing[0]}") from cause
            raise
        try:
            yield
        except BaseException:
            self._git("reset", "--quiet", "--keep", before)
            raise

    def reference_files(self) -> list[Path]:
        """Where Git keeps what `tips` reads. Each is replaced whenever it changes."""
        own, common, *_ = [*self._lines("rev-parse", "--git-dir", "--git-common-dir"), ".git", ".git"]
        shared = ("config", "packed-refs", "refs/heads", "refs/remotes", "reftable")
        return [self.root / own / "HEAD", *(self.root / common / name for name in shared)]

    def tips(self) -> list[str]:
        """The commits that `witnessed` reads."""
        name = self._upstream(remote) if (remote := self.remote()) else None
        return self._lines("rev-parse", "HEAD", *([f"refs/remotes/{name}"] if name else []))

    def entries_between(self, old: list[str], new: list[str]) -> set[str]:
        """Each entry that was added or removed by a commit that only the `new` tips reach."""
        options = "--format=", "--name-only", "--no-renames", "--full-history", "-m", "--root"
        names = self._git("log", *options, *new, "--not", *old, "--", "records/entries").splitlines()
        return set(filter(ENTRY.fullmatch, (name.removeprefix("records/") for name in names)))

    def witnessed(self) -> dict[str, str]:
        """Each entry that Git knows of, here or as last fetched, and where."""
        self._git("rev-parse", "--git-dir")
        removed = self._lines(
            "log",
            "--format=",
            "--name-only",
            "--no-renames",
            "--diff-filter=D",
            "HEAD",
            "--",
            "records/entries",
        )
        witnesses = {name.removeprefix("records/"): "Git's history" for name in removed}
        if (remote := self.remote()) and (name := self._upstream(remote)):
            witnesses |= dict.fromkeys(self._records_in(f"refs/remotes/{name}"), f"the remote branch {name}")
        witnesses |= dict.fromkeys(self._records_in("HEAD"), "Git's last commit")
        return {name: where for name, where in witnesses.items() if ENTRY.fullmatch(name)}


def _identity(author: str) -> list[tuple[str, str]]:
    """The signer, so that a missing Git identity does no harm."""
    return [("NAME", author), ("EMAIL", "qualify@localhost")]
