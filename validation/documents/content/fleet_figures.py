"""A fleet report's comparisons: configurations, changes, spread and outliers."""

import re
import statistics
from collections.abc import Iterable, Mapping, Sequence

from validation.schema.content import Section
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.schema.facts import Change, changes, printed, sides, value_of
from validation.schema.hostlist import compress
from validation.stats.limits import shown
from validation.verifier.releases.fleet import FleetSurvey, SharedConfiguration
from validation.verifier.releases.outliers import FigureSpread, model_of

MOST_ROWS, MOST_GROUPS, MOST_CHARTS, MOST_POINTS = 30, 8, 4, 300
_STACK = ("nvidia.driver", "amd.driver", "cuda.runtime", "torch.version", "python.version", "kernel.release")


def nodes(count: int) -> str:
    return f"{count:,} node{'s' * (count != 1)}"


def named(targets: Iterable[str], longest: int = 160) -> str:
    """As a Slurm host list, with spaces so that it can wrap."""
    names = [target.rpartition("/")[2] for target in targets]
    text = compress(names).replace(",", ", ")
    return text if len(text) <= longest else f"{text[:longest].rpartition(',')[0]} … ({nodes(len(names))})"


def few(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:4]) + f" and {len(listed) - 4:,} more" * (len(listed) > 4)


def capped(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], where: str = "See the appendix."
) -> Table:
    more = f"{len(rows) - MOST_ROWS:,} more rows are not shown. {where}" * (len(rows) > MOST_ROWS)
    return Table(caption, header, rows[:MOST_ROWS], more)


def lettered(found: FleetSurvey) -> dict[str, SharedConfiguration]:
    """The largest group first."""
    groups = sorted(found.alike.values(), key=lambda alike: -len(alike.targets))
    return {chr(65 + at % 26) + str(at // 26 or ""): alike for at, alike in enumerate(groups)}


def _differences(found: Iterable[Change]) -> list[tuple[str, str, str]]:
    """One row where several cards differ alike."""
    rows: dict[tuple[str, str, str], list[str]] = {}
    for change in found:
        card = re.match(r"(gpu|torch\.device)\.(\d+)\.", change.fact)
        name = f"{card[1]}.{{}}.{change.fact[card.end() :]}" if card else change.fact
        before, after = (side[:300] for side in sides(change))
        rows.setdefault((name, before, after), []).extend([card[2]] if card else [])
    listed = {key: compress(f"n{c}" for c in cards)[1:] for key, cards in rows.items()}
    return [(key[0].replace("{}", cards, 1) if cards else key[0], *key[1:]) for key, cards in listed.items()]


def configurations(found: FleetSurvey) -> list[Section]:
    groups = lettered(found)
    rows = [
        (
            letter,
            named(alike.targets),
            model_of(alike.facts),
            ", ".join(
                f"{name} {printed(value)}" for name in _STACK if (value := value_of(alike.facts, name))
            ),
        )
        for letter, alike in groups.items()
    ]
    tables: list[Exhibit] = [capped("", ("Group", "Nodes", "Computes with", "Stack"), rows)]
    usual: dict[str, str] = {}
    for letter, alike in list(groups.items())[:MOST_GROUPS]:
        # Beside the largest group of its own model, where there is one: a generation differs in much.
        other = usual.setdefault(model_of(alike.facts), letter)
        other = "A" if other == letter else other
        first, own = (
            {k: f for k, f in groups[x].facts.items() if not f.identifying} for x in (other, letter)
        )
        if other != letter:
            header, where = ("Fact", f"Group {other}", f"Group {letter}"), "See `qualify inventory --diff`."
            tables.append(
                capped(f"How group {letter} differs", header, _differences(changes(first, own)), where)
            )
    text = "Nodes share a group if every configuration fact is equal, apart from names and serial numbers."
    text += f" The differences of the {MOST_GROUPS} largest are shown." * (len(groups) > MOST_GROUPS)
    return [Section("Configurations", [text], tables)] * bool(groups)


def what_changed(groups: Mapping[str, tuple[Sequence[str], Sequence[Change], str]]) -> Section:
    """Each group has its nodes, their changes and how those came about."""
    tables = [
        capped(
            f"{named(targets)}: {how}", ("Fact", "Before", "After"), _differences(found), "See the records."
        )
        for targets, found, how in list(groups.values())[:MOST_GROUPS]
    ]
    rest = [target for targets, _, _ in list(groups.values())[MOST_GROUPS:] for target in targets]
    text = ["A node whose stack changed was tested again in full. No result was carried forward."]
    text += [f"Other changes, on {named(rest)}, are in the records of each node's check."] * bool(rest)
    return Section("What changed", text, tables)


def _share(part: float, whole: float) -> str:
    return f"{part / abs(whole):.1%}" if whole else "–"


def _title(spread: FigureSpread) -> str:
    return f"{spread.title or spread.case}{f' ({spread.unit})' * bool(spread.unit)}"


def _row(spread: FigureSpread) -> tuple[str, ...]:
    by_node: dict[str, list[float]] = {}
    for point in spread.points:
        by_node.setdefault(point.target, []).append(point.value)
    values, medians = [point.value for point in spread.points], [*map(statistics.median, by_node.values())]
    middle, inside = (
        statistics.median(values),
        [max(own) - min(own) for own in by_node.values() if len(own) > 1],
    )
    return (
        f"{spread.case}\n{_title(spread)}",
        f"{len(values):,} on {nodes(len(by_node))}",
        f"{shown(middle, 0)}\n{shown(min(values), 0)} to {shown(max(values), 0)}",
        _share(max(medians) - min(medians), middle),
        _share(max(inside), middle) if inside else "–",
        "No rule"
        if not spread.rule
        else "Not applied"
        if spread.limit is None
        else str(len(spread.outliers)),
    )


def _chart(spread: FigureSpread) -> Chart:
    values = sorted((point.value for point in spread.points), reverse=not spread.higher_is_better)
    step = 1 + len(values) // MOST_POINTS
    places = sorted({*range(min(len(values), 30)), *range(0, len(values), step), len(values) - 1})
    return Chart(
        f"{_title(spread)} on each {spread.model}",
        f"The {len(values):,} values from worst to best. {len(spread.outliers)} are outliers.",
        "Devices, from worst to best",
        spread.unit,
        [Series("Measured", [at + 1.0 for at in places], [values[at] for at in places], style="points")],
        y_limits={} if spread.limit is None else {"Outlier beyond": spread.limit},
        log_y=0 < 20 * min(values) < max(values),
    )


def spreads(found: FleetSurvey) -> list[Section]:
    header = ("Case", "Values", "Median and range", "Between nodes", "Within a node", "Outliers")
    exhibits: list[Exhibit] = []
    for model in dict.fromkeys(spread.model for spread in found.spreads.values()):
        own = [spread for spread in found.spreads.values() if spread.model == model]
        exhibits.append(Table(model, header, [_row(spread) for spread in own]))
    varied = [s for s in found.spreads.values() if len({point.value for point in s.points}) > 7 or s.outliers]
    exhibits += [_chart(s) for s in sorted(varied, key=lambda spread: not spread.outliers)[:MOST_CHARTS]]
    text = [
        "Each model of device is judged apart. Between nodes is the "
        "range of the nodes' medians, and within a "
        "node the widest range of one node's cards, both as shares of the median.",
        *(f"{name}: {s.outliers}" for name, s in found.specifications.items() if s.outliers),
    ]
    return [Section("Spread across nodes and cards", text, exhibits)] * bool(exhibits)


def outliers(found: FleetSurvey) -> list[Section]:
    rows = []
    for spread in (spread for spread in found.spreads.values() if spread.outliers):
        assert spread.limit is not None
        middle = statistics.median(point.value for point in spread.points)
        rows += [
            (
                f"{named([point.target])} {point.device or ''}".strip(),
                f"{spread.case}\n{_title(spread)}",
                f"{shown(point.value, spread.limit)} ({point.value / middle - 1:+.1%})",
                shown(middle, 0),
                shown(spread.limit, point.value),
            )
            for point in spread.outliers
        ]
    text = "These differ from their peers by more than the protocol allows."
    table = capped("", ("Node", "Case", "Value", "Median", "Outlier beyond"), rows)
    return [Section("Outliers", [text], [table])] * bool(rows)
