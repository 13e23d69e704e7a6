"""A fleet report's comparisons: configurations, changes, spread and outliers."""

import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from validation.documents.content.wording import Wording, counted
from validation.schema.content import Section
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.schema.facts import Change, changes, printed, sides, value_of
from validation.schema.hostlist import compress
from validation.stats.limits import shown
from validation.verifier.releases.fleet import FleetSurvey, SharedConfiguration
from validation.verifier.releases.outliers import FigureSpread, model_of

WORDS = Wording("fleets")
MOST_ROWS, MOST_GROUPS, MOST_CHARTS, MOST_POINTS = 30, 8, 4, 300
_STACK = ("nvidia.driver", "amd.driver", "cuda.runtime", "torch.version", "python.version", "kernel.release")


def named(targets: Iterable[str], longest: int = 160) -> str:
    """As a Slurm host list, with spaces so that it can wrap."""
    names = [target.rpartition("/")[2] for target in targets]
    text = compress(names).replace(",", ", ")
    if len(text) <= longest:
        return text
    return f"{text[:longest].rpartition(',')[0]} … ({counted(len(names), 'node')})"


def few(names: Iterable[str]) -> str:
    return WORDS.text("few", names=list(names))


def capped(table: Table, see: str = "appendix") -> Table:
    """Its first rows, with a note on where the others are."""
    if len(table.rows) <= MOST_ROWS:
        return table
    note = WORDS.text("more_rows", rows=len(table.rows) - MOST_ROWS, where=WORDS.entry("see")[see])
    return replace(table, rows=table.rows[:MOST_ROWS], note=note)


def lettered(survey: FleetSurvey) -> dict[str, SharedConfiguration]:
    """The largest group first."""
    groups = sorted(survey.alike.values(), key=lambda alike: -len(alike.targets))
    lettered_groups = {}
    for position, alike in enumerate(groups):
        round_number, letter = divmod(position, len(ascii_uppercase))  # after Z come A1, B1 and so on
        lettered_groups[f"{ascii_uppercase[letter]}{round_number or ''}"] = alike
    return lettered_groups


def _differences(differing: Iterable[Change]) -> list[tuple[str, str, str]]:
    """One row where several cards differ alike."""
    rows: dict[tuple[str, str, str], list[str]] = {}
    for change in differing:
        card = re.match(r"(gpu|torch\.device)\.(\d+)\.", change.fact)
        name = f"{card[1]}.{{}}.{change.fact[card.end() :]}" if card else change.fact
        before, after = (side[:300] for side in sides(change))
        rows.setdefault((name, before, after), []).extend([card[2]] if card else [])
    listed = {key: compress(f"n{c}" for c in cards)[1:] for key, cards in rows.items()}
    return [(key[0].replace("{}", cards, 1) if cards else key[0], *key[1:]) for key, cards in listed.items()]


def configurations(survey: FleetSurvey) -> list[Section]:
    groups = lettered(survey)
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
    tables: list[Exhibit] = [capped(WORDS.table("groups", rows))]
    usual: dict[str, str] = {}
    for letter, alike in list(groups.items())[:MOST_GROUPS]:
        # Beside the largest group of its own model, where there is one: a generation differs in much.
        other = usual.setdefault(model_of(alike.facts), letter)
        other = "A" if other == letter else other
        first, own = (
            {k: f for k, f in groups[x].facts.items() if not f.identifying} for x in (other, letter)
        )
        if other != letter:
            table = WORDS.table(
                "group_differences", _differences(changes(first, own)), group=letter, other=other
            )
            tables.append(capped(table, "inventory"))
    return [WORDS.section("configurations", tables, groups=len(groups), most=MOST_GROUPS)] if groups else []


def what_changed(groups: Mapping[str, tuple[Sequence[str], Sequence[Change], str]]) -> Section:
    """Each group has its nodes, their changes and how those came about."""
    tables = [
        capped(WORDS.table("changes", _differences(differing), nodes=named(targets), how=how), "records")
        for targets, differing, how in list(groups.values())[:MOST_GROUPS]
    ]
    rest = [target for targets, _, _ in list(groups.values())[MOST_GROUPS:] for target in targets]
    return WORDS.section("what_changed", tables, rest=named(rest))


def _share(part: float, whole: float) -> str:
    return f"{part / abs(whole):.1%}" if whole else "–"


def _title(spread: FigureSpread) -> str:
    title = spread.title or spread.case
    return f"{title} ({spread.unit})" if spread.unit else title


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
        WORDS.text("values", values=len(values), nodes=len(by_node)),
        WORDS.text("range", median=shown(middle, 0), low=shown(min(values), 0), high=shown(max(values), 0)),
        _share(max(medians) - min(medians), middle),
        _share(max(inside), middle) if inside else "–",
        WORDS.text("outlier_count", spread=spread),
    )


def _chart(spread: FigureSpread) -> Chart:
    values = sorted((point.value for point in spread.points), reverse=not spread.higher_is_better)
    step = 1 + len(values) // MOST_POINTS
    places = sorted({*range(min(len(values), 30)), *range(0, len(values), step), len(values) - 1})
    ranks, plotted = [at + 1.0 for at in places], [values[at] for at in places]
    return Chart(
        WORDS.text("spread_chart.caption", title=_title(spread), model=spread.model),
        WORDS.text("spread_chart.description", values=len(values), outliers=len(spread.outliers)),
        WORDS.text("spread_chart.x_label"),
        spread.unit,
        [Series(WORDS.text("spread_chart.series"), ranks, plotted, style="points")],
        y_limits={} if spread.limit is None else {WORDS.text("spread_chart.limit"): spread.limit},
        log_y=0 < 20 * min(values) < max(values),
    )


def spreads(survey: FleetSurvey) -> list[Section]:
    exhibits: list[Exhibit] = []
    for model in dict.fromkeys(spread.model for spread in survey.spreads.values()):
        own = [spread for spread in survey.spreads.values() if spread.model == model]
        exhibits.append(WORDS.table("spread_of_model", [_row(spread) for spread in own], model=model))
    varied = [
        s for s in survey.spreads.values() if len({point.value for point in s.points}) > 7 or s.outliers
    ]
    exhibits += [_chart(s) for s in sorted(varied, key=lambda spread: not spread.outliers)[:MOST_CHARTS]]
    section = WORDS.section("spread", exhibits)
    rules = [f"{name}: {s.outliers}" for name, s in survey.specifications.items() if s.outliers]
    return [replace(section, text=[*section.text, *rules])] if exhibits else []


def outliers(survey: FleetSurvey) -> list[Section]:
    rows = []
    for spread in (spread for spread in survey.spreads.values() if spread.outliers):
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
    return [WORDS.section("outliers", [capped(WORDS.table("outliers", rows))])] if rows else []
