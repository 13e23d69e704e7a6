"""The award's sums as live formulas over its measurements and prices, beside the figures of the report."""

from datetime import date
from decimal import Decimal

from validation.readers.spreadsheets import Formula, Sheet, xlsx_bytes
from validation.selection.award import BreakEven, CandidateScore, Ranking
from validation.selection.costs import DAYS
from validation.selection.metrics import ALL, EFFICIENCY, POWER, TOTAL_COST, UNIT_COST, meaning
from validation.selection.money import CandidatePrices, Cloud, Terms
from validation.selection.study import Study

MONEY = "#,##0.00"
_HEADERS = {
    "Check": ("Candidate", "Figure", "By formula", "In the report", "Agrees"),
    "Inputs": ("Input", "Value"),
    "Measured": ("Candidate", "Workload", "Metric", "Value"),
    "Scores": (
        "Candidate",
        "Metric",
        "Workload",
        "Value",
        "Reference",
        "Normalised",
        "Share",
        "Weight",
        "Adds",
    ),
    "Years": ("Year", "Discount factor", "Sum of the earlier factors"),
    "Costs": ("Candidate", "Item", "Once", "Each year", "Present value"),
    "Cloud": (
        *("Candidate", "Offer", "Upfront", "Per hour", "Reserved", "Extra outlay of owning"),
        *("Extra each year, unused", "Extra each year, for an hour a day", "Saving each year"),
        *("Years of saving needed", "Year of break-even", "Level at hours a day"),
    ),
}


class _Book:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in _HEADERS}
        self.cell = {f"w {name}": self.given(f"Weight of {name}", w) for name, w in study.weights.items()}
        self.cell |= {f"s {w.id}": self.given(f"Share of {w.id}", w.share) for w in study.workloads}
        if study.costs:
            self._terms(study.costs)

    def next(self, sheet: str) -> int:
        return len(self.rows[sheet]) + 2

    def add(self, sheet: str, *cells: object) -> int:
        self.rows[sheet].append(tuple(float(cell) if isinstance(cell, Decimal) else cell for cell in cells))
        return self.next(sheet) - 1

    def given(self, name: str, value: object) -> str:
        return f"Inputs!$B${self.add('Inputs', name, value)}"

    def check(self, name: str, figure: str, formula: Formula, reported: object) -> str:
        row = self.next("Check")
        same = f"ABS(C{row}-D{row})<=0.000000000001*ABS(D{row})"
        agrees = f'IF(IF(COUNT(C{row}:D{row})=2,{same},C{row}=D{row}),"yes","NO")'
        return f"Check!$C${self.add('Check', name, figure, formula, reported, Formula(agrees, 'General'))}"

    def _terms(self, terms: Terms) -> None:
        self.given("Currency", terms.currency)
        self.cell["start"] = self.given("Start", _date(terms.start))
        self.cell["hours"] = self.given("Hours of use a day", terms.hours_per_day)
        rate = self.given("Discount rate", terms.discount_rate)
        if terms.electricity:
            self.cell["kwh"] = self.given("Price of a kWh", terms.electricity.per_kwh.amount)
            self.cell["pue"] = self.given("PUE", terms.electricity.pue)
        for row in range(2, terms.years + 2):
            self.add("Years", row - 1, Formula(f"1/(1+{rate})^A{row}"), Formula(f"SUM(B$1:B{row - 1})"))
        self.cell |= {key: f"Years!${key}$2:${key}${terms.years + 1}" for key in "BC"}
        self.cell["annuity"] = self.given("Sum of the discount factors", Formula(f"SUM({self.cell['B']})"))

    def _share(self, workload: str, among: list[str]) -> str:
        return f"{self.cell[f's {workload}']}/({'+'.join(self.cell[f's {name}'] for name in among)})"

    def candidate(self, standing: CandidateScore) -> None:
        name, study, whole = standing.candidate, self.study, standing.readings[ALL]
        ids = [workload.id for workload in study.workloads]
        values = {
            (workload, metric): f"Measured!$D${self.add('Measured', name, workload, metric, reading.value)}"
            for workload in ids
            for metric, reading in standing.readings[workload].items()
        }
        mix = {}
        for metric in (metric for metric in (study.work, POWER) if metric in whole):
            summed = Formula("+".join(f"{self._share(w, ids)}*{values[w, metric]}" for w in ids))
            mix[metric] = self.check(name, f"{meaning(metric).title} of the mix", summed, whole[metric].value)
        derived = {EFFICIENCY: f"{mix.get(study.work)}/{mix.get(POWER)}"}
        if study.costs and (total := self._costs(standing, mix.get(POWER))):
            values[ALL, TOTAL_COST] = total
            seconds = f"3600*{self.cell['hours']}*{DAYS}*COUNT({self.cell['B']})"
            derived[UNIT_COST] = f"1000000*{total}/({mix.get(study.work)}*{seconds})"
        for metric in (metric for metric in derived if metric in whole):
            formula = Formula(derived[metric], "General")
            values[ALL, metric] = self.check(name, meaning(metric).title, formula, whole[metric].value)
        if standing.score:
            self.check(name, "Score", self._score(name, values), standing.score.value)
        else:
            self.add("Check", name, "Score", None, "No score: it is out, or a measurement is missing")

    def _score(self, name: str, values: dict[tuple[str, str], str]) -> Formula:
        first, study = self.next("Scores"), self.study
        for metric in study.weights:
            references = study.spread(metric, study.metrics[metric].reference)
            for workload, reference in references.items():
                row = self.next("Scores")
                ratio = f"D{row}/E{row}" if meaning(metric).higher_is_better else f"E{row}/D{row}"
                if study.normalisation == "capped":
                    ratio = f"IFERROR(MIN({ratio},1),1)"
                share = "1" if workload == ALL else self._share(workload, list(references))
                parts = map(Formula, (ratio, share, self.cell[f"w {metric}"], f"F{row}*G{row}*H{row}"))
                value = Formula(values[workload, metric], "General")
                self.add("Scores", name, metric, workload.replace(ALL, "all"), value, reference, *parts)
        return Formula(f"SUM(Scores!I{first}:I{self.next('Scores') - 1})")

    def _costs(self, standing: CandidateScore, watts: str | None) -> str | None:
        name, cost, cell = standing.candidate, standing.cost, self.cell
        prices, first, running = (
            self.study.candidate(name).costs or CandidatePrices(),
            self.next("Costs"),
            "0",
        )
        if cost is None:
            return None
        stated = {
            str(item): (prices.once.get(item), prices.per_year.get(item))
            for item in prices.once | prices.per_year
        }
        lines: dict[str, list[object]] = {
            item: [money.amount if money else 0 for money in pair] for item, pair in stated.items()
        }
        fixed = f"Costs!{{0}}{first}:{{0}}{first + len(lines) - 1}"
        if "power" in cost.lines:
            yearly = f"{watts}/1000*{cell['kwh']}*{cell['hours']}*{DAYS}"
            running = f"{watts}/1000*{cell['kwh']}*{cell['pue']}"
            lines["power"] = [0, Formula(yearly, MONEY)]
            lines["cooling"] = [0, Formula(f"{yearly}*({cell['pue']}-1)", MONEY)]
        for item, amounts in lines.items():
            row = self.next("Costs")
            self.add(
                "Costs", name, item, *amounts, Formula(f"ROUND(C{row}+D{row}*{cell['annuity']},2)", MONEY)
            )
        if cost.total is None:
            self.add("Check", name, meaning(TOTAL_COST).title, None, "Unknown: power was not measured")
            return None
        summed = Formula(f"SUM(Costs!E{first}:E{self.next('Costs') - 1})", MONEY)
        total = self.check(name, meaning(TOTAL_COST).title, summed, cost.total)
        for offer, found in zip(prices.cloud, cost.cloud, strict=True):
            self._cloud(name, offer, found, fixed, running)
        return total

    def _cloud(self, name: str, offer: Cloud, found: BreakEven, fixed: str, running: str) -> None:
        cell, row = self.cell, self.next("Cloud")
        upfront, price, reserved, outlay, yearly, hourly, saving, needed, year, level = (
            f"Cloud!{column}{row}" for column in "CDEFGHIJKL"
        )
        annuity, hours = cell["annuity"], cell["hours"]
        sums = (
            f"SUM({fixed.format('C')})-{upfront}",
            f"SUM({fixed.format('D')})-{reserved}*{price}*24*{DAYS}",
            f"({running}-(1-{reserved})*{price})*{DAYS}",
            f"-{yearly}-{hourly}*{hours}",
        )
        self.add(
            "Cloud",
            *(name, offer.name, offer.upfront.amount, offer.per_hour.amount, int(offer.reserved)),
            *(Formula(text, MONEY) for text in sums),
            Formula(f"IF({saving}>0,MAX({outlay},0)/{saving},0)"),
            Formula(f"MAX(1,SUMPRODUCT(({cell['C']}<{needed})*1))", "0"),
            Formula(f"IF({hourly}=0,0,-({outlay}+{yearly}*{annuity})/({hourly}*{annuity}))"),
        )
        rent = f"ROUND({upfront}+{price}*IF({reserved}=1,24,{hours})*{DAYS}*{annuity},2)"
        years = f"{year}-1+({needed}-INDEX({cell['C']},{year}))/INDEX({cell['B']},{year})"
        day = f'IF({outlay}>{saving}*{annuity},"none",{cell["start"]}+ROUNDUP(ROUND(({years})*{DAYS},8),0))'
        within = f'IF(AND({level}>0,{level}<24),ROUND({level},2),"none")'
        for figure, formula, reported in (
            ("cost", Formula(rent, MONEY), found.total),
            ("break-even date", Formula(day, "yyyy-mm-dd"), found.day and _date(found.day)),
            ("break-even hours a day", Formula(within, "0.00"), found.hours_per_day),
        ):
            self.check(name, f"{offer.name}: {figure}", formula, "none" if reported is None else reported)


def _date(day: date) -> Formula:
    return Formula(f"DATE({day.year},{day.month},{day.day})", "yyyy-mm-dd")


def workbook(study: Study, ranking: Ranking, source: str) -> bytes:
    book = _Book(study)
    book.given("Figures of", source)
    for standing in ranking.standings:
        book.candidate(standing)
    return xlsx_bytes(Sheet(name, _HEADERS[name], rows) for name, rows in book.rows.items() if rows)
