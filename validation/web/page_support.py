"""What every page needs: the records, links, paging, and looking things up by hash."""

import functools
import math
from base64 import b64encode
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, TypeVar
from urllib.parse import unquote

from flask import g, redirect, render_template, request, url_for
from werkzeug.exceptions import NotFound

from validation.ledger.files import evidence_path
from validation.ledger.state import Person, Run, SignableItem, View
from validation.ledger.trail import headline
from validation.schema.errors import InputError
from validation.web.server_state import ServerState, Snapshot
from validation.workflow.signing.pending import refusal

T = TypeVar("T")
Words = Iterable[str | None]
PAGE = 50
PATIENCE_S, REMOTE_S = 10, 3  # how long a page waits for a verification, and for a fetch


def _address(endpoint: str, **arguments: Any) -> str:
    return url_for(endpoint, **{key: value for key, value in arguments.items() if value})


class Links:
    """A live page's. An export has its own."""

    exporting = False

    def __init__(self) -> None:
        self._address = functools.lru_cache(4096)(_address)  # building them is most of a long table's cost

    def to(self, endpoint: str, *, file: str | None = None, **arguments: Any) -> str:
        """`file` names a download in an export."""
        return self._address(endpoint, **arguments)

    def here(self, **changes: Any) -> str:
        arguments = request.args.to_dict() | {"page": None, "done": None} | changes
        kept = {key: value for key, value in arguments.items() if key in _FILTERS}
        return self.to(g.endpoint, **kept, **(request.view_args or {}))


_FILTERS = ("page", "q", "since", "until", "on", "verdict", "requirement", "test", "state", "figures")


def server_state() -> ServerState:
    state: ServerState = g.state
    return state


@contextmanager
def verified_snapshot() -> Iterator[Snapshot]:
    with server_state().snapshot(PATIENCE_S) as snapshot:
        g.verified = snapshot.verified
        yield snapshot


def page(*, fetches: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives a view the verified records. One that `fetches` first waits a little for the remote."""

    def decorate(view: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(view)
        def show(**arguments: Any) -> Any:
            if not server_state().is_open:
                return redirect(url_for("pages.request_file"))
            g.endpoint = f"{view.__module__.rpartition('.')[2]}.{view.__name__}"
            if fetches:
                g.syncing = not server_state().sync_if_due(REMOTE_S)
            with verified_snapshot() as snapshot:
                return view(snapshot, **arguments)

        return show

    return decorate


def render(snapshot: Snapshot, template: str, **context: Any) -> str:
    view = snapshot.view
    done = view.state.graph.by_hash.get(request.args.get("done", ""))
    context |= {
        "me": me(view),
        "done": done,
        "done_in_words": headline(view, [done]) if done else "",
        "at_hand": functools.partial(_at_hand, snapshot),
        "refusal": functools.partial(_refusal, snapshot),
    }
    return render_template(template, view=view, **context)


def _refusal(snapshot: Snapshot, item: SignableItem) -> str | None:
    """Why an open item can only be rejected."""
    if not snapshot.verified.valid:
        return None  # every page says that, and offers no signing
    return snapshot.once(("refusal", item), lambda: refusal(snapshot.records, item))


def _at_hand(snapshot: Snapshot, digest: str) -> bool:
    path, places = evidence_path(digest), (snapshot.records.files, snapshot.records.store)
    return any(path in files.names(path.rpartition("/")[0]) for files in places if files)


def me(view: View) -> Person | None:
    """Whose list the home page shows. It grants nothing: only a passphrase does."""
    return view.person(remembered_name())


def remembered_name() -> str:
    return request.args.get("me", unquote(request.cookies.get("me", "")))


def targets(snapshot: Snapshot) -> list[str]:
    def named() -> list[str]:
        return sorted({*snapshot.view.targets(), *server_state().source.declared_targets()})

    return snapshot.once("targets", named)


def known_target(snapshot: Snapshot, name: str) -> None:
    if name not in targets(snapshot) and not any(other.startswith(f"{name}/") for other in targets(snapshot)):
        raise NotFound(f"There is no target {name}. The home page lists them.")


def item_named(view: View, name: str) -> SignableItem:
    if name not in view.state.items:
        raise NotFound("These records hold no such document or request. Look under Documents.")
    return view.state.items[name]


def run_named(view: View, name: str) -> Run:
    if name not in view.state.runs:
        raise NotFound("These records hold no such run. Look under Runs.")
    return view.state.runs[name]


def picture(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    number: int
    pages: int
    total: int


def paged(rows: Sequence[T], size: int = PAGE) -> Paged[T]:
    """An export has each list on one page, which the browser can search."""
    if g.links.exporting:
        return Paged(rows, 1, 1, len(rows))
    pages = max(1, math.ceil(len(rows) / size))
    number = min(max(1, request.args.get("page", 1, type=int)), pages)
    return Paged(rows[(number - 1) * size : number * size], number, pages, len(rows))


def searched(
    snapshot: Snapshot, key: Hashable, rows: Sequence[T], words: Callable[[T], Words]
) -> Sequence[T]:
    """Those whose text holds every word of the query. The texts are worked out only for a search."""
    if not (query := request.args.get("q", "").casefold().split()):
        return rows

    def texts() -> list[tuple[str, T]]:
        return [(" ".join(filter(None, words(row))).casefold(), row) for row in rows]

    matches = texts() if key is None else snapshot.once(("texts", key), texts)
    for word in query:
        matches = [pair for pair in matches if word in pair[0]]
    return [row for _, row in matches]


def date_asked(field: str) -> str:
    """As YYYY-MM-DD, or empty."""
    if not (text := request.args.get(field, "")):
        return ""
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise InputError(f"“{text}” is no date. Write it as year, month and day: 2026-01-31.") from None
