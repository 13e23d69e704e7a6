"""Drafts a protocol's revision when a pinned version has moved. People still have to approve it."""

import codecs
import json
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from validation.iq.evaluation import evaluate
from validation.readers.yamlfile import compose, read_text
from validation.schema.facts import Change, Facts
from validation.schema.system import applies_to, fleet_of
from validation.storage.disk import replace_file
from validation.verifier.releases.pins import moved_pins
from validation.verifier.releases.release import Release
from validation.workflow.protocols.drafts import Draft
from validation.workflow.workspace import Workspace


def _mappings(node: yaml.Node | None) -> Iterator[dict[str, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        yield {key.value: value for key, value in node.value}
    if isinstance(node, yaml.CollectionNode):
        for child in node.value:
            yield from _mappings(child[1] if isinstance(child, tuple) else child)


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


def _edits(
    path: Path, changes: Sequence[Change], seen: Sequence[Change], facts: Facts
) -> dict[tuple[int, int], tuple[str, str]]:
    """By its place in the file: each pin's new text, and the move in words."""
    text, edits = read_text(path), {}
    for keys in _mappings(compose(text)):
        on_target = "on_target" in keys
        name, pin = (keys.get(key) for key in (("on_target", "sha256") if on_target else ("fact", "expect")))
        if isinstance(name, yaml.ScalarNode) and isinstance(pin, yaml.ScalarNode):
            fact = f"input.{name.value}" if on_target else name.value
            span = pin.start_mark.index, pin.end_mark.index
            anchored = text[span[0]] == "&"  # other tests may share it
            if not anchored and (value := _next_value(fact, pin.value, changes, seen, facts)):
                edits[span] = (
                    json.dumps(value, ensure_ascii=False),
                    f"{path.name}: {fact} from {pin.value} to {value}",
                )
    return edits


def _revise(path: Path, changes: Sequence[Change], seen: Sequence[Change], facts: Facts) -> list[str]:
    text, edits = read_text(path), _edits(path, changes, seen, facts)
    for (start, end), (written, _) in sorted(edits.items(), reverse=True):
        text = text[:start] + written + text[end:]
    if edits:
        replace_file(
            path, text.encode("utf-8-sig" if path.read_bytes().startswith(codecs.BOM_UTF8) else "utf-8")
        )
    return [told for _, told in edits.values()]


def _is_own(workspace: Workspace, targets: Sequence[str], target: str) -> bool:
    return set(targets or workspace.system.targets) == {fleet_of(target) or target}


def shared_pins(workspace: Workspace, release: Release, changes: Sequence[Change], facts: Facts) -> list[str]:
    """Pins that have moved in protocols which other targets share, in words."""
    return [
        told
        for protocol in workspace.protocols.values()
        if applies_to(protocol.targets, release.target)
        if not _is_own(workspace, protocol.targets, release.target)
        for _, told in _edits(protocol.path, changes, release.changes_seen(), facts).values()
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
