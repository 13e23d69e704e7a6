"""Drafts a protocol's revision when a pinned version has moved. People still have to approve it."""

import codecs
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from validation.iq.evaluation import evaluate
from validation.readers.yaml_editor import YamlEditor, mappings_in
from validation.readers.yamlfile import read_text
from validation.schema.facts import Change, Facts
from validation.schema.system import applies_to, fleet_of
from validation.storage.disk import replace_file
from validation.verifier.releases.pins import moved_pins
from validation.verifier.releases.release import Release
from validation.workflow.protocols.drafts import Draft
from validation.workflow.workspace import Workspace


def _next_value(
    fact: str, pinned: str, changes: Sequence[Change], seen: Sequence[Change], facts: Facts
) -> str | None:
    """Only an exact version follows. A range or a setting that no longer holds is a failure."""
    own = [change for change in changes if fnmatchcase(change.fact, fact)]
    values = {change.after for change in own if isinstance(change.after, str)}
    if len(values) != 1 or not any(map(str.isdigit, pinned)) or pinned.lstrip().startswith(tuple("<>!~^")):
        return None
    earlier = {
        v
        for c in (*own, *seen)
        if fnmatchcase(c.fact, fact)
        for v in (c.before, c.after)
        if isinstance(v, str)
    }
    value = values.pop()
    if fact.startswith("input."):
        return value if pinned in earlier - {value} else None
    if any(sign in pinned for sign in "*,") or evaluate(fact, pinned, facts).truth is not False:
        return None
    was = [{**facts, **{c.fact: facts[c.fact].model_copy(update={"value": v}) for c in own}} for v in earlier]
    follows = any(evaluate(fact, pinned, then).truth for then in was) and evaluate(fact, value, facts).truth
    return value if follows else None


def _with_pins_moved(
    path: Path, changes: Sequence[Change], seen: Sequence[Change], facts: Facts
) -> tuple[str, list[str]]:
    """The file's new text, and each move in words."""
    editor = YamlEditor(read_text(path))
    moves: dict[yaml.Node, str] = {}  # by the pin, which an alias can bring round again
    for keys in mappings_in(editor.root):
        on_target = "on_target" in keys
        name, pin = (keys.get(key) for key in (("on_target", "sha256") if on_target else ("fact", "expect")))
        if isinstance(name, yaml.ScalarNode) and isinstance(pin, yaml.ScalarNode):
            fact = f"input.{name.value}" if on_target else name.value
            if not editor.is_anchored(pin) and (value := _next_value(fact, pin.value, changes, seen, facts)):
                editor.replace(pin, value, quoted=True)
                moves[pin] = f"{path.name}: {fact} from {pin.value} to {value}"
    return editor.text(), list(moves.values())


def _revise(path: Path, changes: Sequence[Change], seen: Sequence[Change], facts: Facts) -> list[str]:
    text, moves = _with_pins_moved(path, changes, seen, facts)
    if moves:
        encoding = "utf-8-sig" if path.read_bytes().startswith(codecs.BOM_UTF8) else "utf-8"
        replace_file(path, text.encode(encoding))
    return moves


def _is_own(workspace: Workspace, targets: Sequence[str], target: str) -> bool:
    return set(targets or workspace.system.targets) == {fleet_of(target) or target}


def shared_pins(workspace: Workspace, release: Release, changes: Sequence[Change], facts: Facts) -> list[str]:
    """Pins that have moved in protocols which other targets share, in words."""
    return [
        told
        for protocol in workspace.protocols.values()
        if applies_to(protocol.targets, release.target)
        if not _is_own(workspace, protocol.targets, release.target)
        for told in _with_pins_moved(protocol.path, changes, release.changes_seen(), facts)[1]
    ]


def only_moves_pins(workspace: Workspace, release: Release, draft: Draft, facts: Facts) -> bool:
    """Whether the signatures on a requalification record can accept this draft."""
    records = release.records
    in_force, revised = records.view.approved(draft.id), draft.specification
    if not (in_force and revised and records.view.policy.record_replaces("protocol")):
        return False
    own = _is_own(workspace, revised.targets, release.target)
    return own and moved_pins(records.specification(in_force), revised, facts) is not None


def revise_pins(workspace: Workspace, release: Release, changes: Sequence[Change], facts: Facts) -> list[str]:
    """Edits the files in place, comments kept. One that other targets share is left to a person."""
    seen, told = release.changes_seen(), []
    for protocol in workspace.protocols.values():
        if _is_own(workspace, protocol.targets, release.target):
            told += _revise(protocol.path, changes, seen, facts)
    if told:
        del workspace.protocols
    return told
