"""The `inventory` command."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli import common

if TYPE_CHECKING:
    from validation.schema.facts import Facts

# Hundreds of facts each, so they are only counted unless asked for.
LONG = ("package", "files", "conda", "dpkg", "rpm")
SOURCE = "FILE|RUN"


def inventory(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FACT]...", help="Only these facts: gpu, 'package.nvidia-*'."),
    ] = None,
    python: common.Python = None,
    device: common.Device = None,
    target: common.TargetName = None,
    launcher: common.Launcher = None,
    protocol: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Also run this protocol's probes.")
    ] = None,
    source: Annotated[
        str | None, typer.Option("--from", metavar=SOURCE, help="Use a stored inventory, not the target.")
    ] = None,
    diff: Annotated[
        str | None, typer.Option(metavar=SOURCE, help="List what differs from this one; exit 1 if anything.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the whole inventory.")] = None,
    cyclonedx: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a CycloneDX bill of materials.")
    ] = None,
    hashing: Annotated[bool, typer.Option(help="Read and hash the installed files.")] = True,
    as_json: common.AsJson = False,
) -> None:
    """List the target's facts, compare two inventories, or export a bill of materials."""
    from validation.iq.cyclonedx import bill_of_materials
    from validation.schema.errors import InputError
    from validation.workflow.targets import inventory as inventories
    from validation.workflow.workspace import Workspace

    folder = common.invocation.folder or Path()
    # -C may name a plain folder, since an inventory needs no workspace.
    workspace = Workspace.around(folder.absolute(), common.invocation.progress)
    before = inventories.masked(inventories.stored(diff, folder, common.workspace), workspace) if diff else {}
    if source and (python or target or launcher or protocol):
        raise InputError("--from reads a stored inventory and asks no target. Leave out the other options.")
    if source:
        taken = inventories.stored(source, folder, common.workspace)
    else:
        chosen, _ = common.resolve_target(python, device, target, launcher)
        taken = inventories.take(chosen, [folder / path for path in protocol or ()], hashing=hashing)
    facts = inventories.masked(taken, workspace)
    for path, content in ((save, inventories.document), (cyclonedx, bill_of_materials)):
        if path:
            inventories.write(folder / path, content(facts))
            common.say(f"Wrote {folder / path}.", aside=True)
    shown = inventories.selected(facts, patterns or ())
    earlier = inventories.selected(before, patterns or ())
    if not shown and not earlier:
        raise InputError(f"No fact matches {', '.join(patterns or ())}. Leave it out to list them all.")
    if diff:
        _differences(before, facts, {*earlier, *shown}, as_json)
    elif as_json:
        common.emit(inventories.document(shown))
    elif patterns or not (save or cyclonedx):
        _table(shown, every=bool(patterns))


def _table(facts: Facts, *, every: bool) -> None:
    from validation.iq.values import show

    long = Counter(family for name in facts if (family := name.partition(".")[0]) in LONG and not every)
    rows = {name: show(fact) for name, fact in facts.items() if name.partition(".")[0] not in long}
    width = min(max(map(len, rows), default=0), 36)
    for name, words in rows.items():
        common.say(f"{name:<{width}}  {words}")
    for family, count in long.items():
        common.say(f"{family + '.*':<{width}}  {count} facts; list them with `qualify inventory {family}`")


def _differences(before: Facts, after: Facts, names: set[str], as_json: bool) -> None:
    from validation.iq.values import show
    from validation.workflow.targets.inventory import differences

    changes, apart = differences(before, after)
    changes = [change for change in changes if change.fact in names]
    apart = {name: reason for name, reason in apart.items() if name in names}
    if as_json:
        common.emit({"changes": changes, "not_compared": apart})
    else:
        for change in changes:
            if isinstance(change.before, list) and isinstance(change.after, list):
                old, new = set(change.before), set(change.after)
                words = ", ".join(
                    [*(f"-{x}" for x in sorted(old - new)), *(f"+{x}" for x in sorted(new - old))]
                )
            else:
                words = " -> ".join(
                    show(f[change.fact]) if change.fact in f else "absent" for f in (before, after)
                )
            common.say(f"{change.fact}: {words}")
        for reason in dict.fromkeys(apart.values()):
            first, *more = (name for name in apart if apart[name] == reason)
            common.say(f"Not compared: {first}{f' and {len(more)} more' if more else ''}. {reason}")
        common.say(f"Configuration facts that differ: {len(changes)}.")
    common.finish("fail" if changes else "pass")
