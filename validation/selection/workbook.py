"""The award's sums as live formulas over its measurements and prices, beside the figures of the report."""

from datetime import date
from decimal import Decimal

from validation.readers.spreadsheets import CellFormula, Sheet, xlsx_bytes
from validation.selection.award import BreakEven, CandidateScore, Ranking
from validation.selection.costs import DAYS
from validation.selection.metrics import ALL, EFFICIENCY, POWER, TOTAL_COST, UNIT_COST, meaning
from validation.selection.money import CandidatePrices, CloudOffer, CostTerms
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


class _FormulaWorkbook:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in _HEADERS}
        # Each holds the addresses of inputs, by which formulas refer to them.
        self.weights = {
            name: self.add_input(f"Weight of {name}", each) for name, each in study.weights.items()
        }
        self.shares = {each.id: self.add_input(f"Share of {each.id}", each.share) for each in study.workloads}
        self.cell: dict[str, str] = {}
        if study.costs:
            self._terms(study.costs)

    def next_row(self, sheet: str) -> int:
        return len(self.rows[sheet]) + 2

    def add(self, sheet: str, *cells: object) -> int:
        self.rows[sheet].append(tuple(float(cell) if isinstance(cell, Decimal) else cell for cell in cells))
        return self.next_row(sheet) - 1

    def add_input(self, name: str, value: object) -> str:
        return f"Inputs!$B${self.add('Inputs', name, value)}"

    def check(self, name: str, figure: str, formula: CellFormula, reported: object) -> str:
        row = self.next_row("Check")
        same = f"ABS(C{row}-D{row})<=0.000000000001*ABS(D{row})"
        agrees = f'IF(IF(COUNT(C{row}:D{row})=2,{same},C{row}=D{row}),"yes","NO")'
        return (
            f"Check!$C${self.add('Check', name, figure, formula, reported, CellFormula(agrees, 'General'))}"
        )

    def _terms(self, terms: CostTerms) -> None:
        self.add_input("Currency", terms.currency)
        self.cell["start"] = self.add_input("Start", _date(terms.start))
        self.cell["hours"] = self.add_input("Hours of use a day", terms.hours_per_day)
        rate = self.add_input("Discount rate", terms.discount_rate)
        if terms.electricity:
            self.cell["kwh"] = self.add_input("Price of a kWh", terms.electricity.per_kwh.amount)
            self.cell["pue"] = self.add_input("PUE", terms.electricity.pue)
        for row in range(2, terms.years + 2):
            self.add(
                "Years", row - 1, CellFormula(f"1/(1+{rate})^A{row}"), CellFormula(f"SUM(B$1:B{row - 1})")
            )
        self.cell["factors"] = f"Years!$B$2:$B${terms.years + 1}"
        self.cell["earlier"] = f"Years!$C$2:$C${terms.years + 1}"
        self.cell["annuity"] = self.add_input(
            "Sum of the discount factors", CellFormula(f"SUM({self.cell['factors']})")
        )

    def _share(self, workload: str, among: list[str]) -> str:
        return f"{self.shares[workload]}/({'+'.join(self.shares[name] for name in among)})"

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
            summed = CellFormula("+".join(f"{self._share(w, ids)}*{values[w, metric]}" for w in ids))
            mix[metric] = self.check(name, f"{meaning(metric).title} of the mix", summed, whole[metric].value)
        derived = {EFFICIENCY: f"{mix.get(study.work)}/{mix.get(POWER)}"}
        if study.costs and (total := self._costs(standing, mix.get(POWER))):
            values[ALL, TOTAL_COST] = total
            seconds = f"3600*{self.cell['hours']}*{DAYS}*COUNT({self.cell['factors']})"
            derived[UNIT_COST] = f"1000000*{total}/({mix.get(study.work)}*{seconds})"
        for metric in (metric for metric in derived if metric in whole):
            formula = CellFormula(derived[metric], "General")
            values[ALL, metric] = self.check(name, meaning(metric).title, formula, whole[metric].value)
        if standing.score:
            self.check(name, "Score", self._score(name, values), standing.score.value)
        else:
            self.add("Check", name, "Score", None, "No score: it is out, or a measurement is missing")

    def _score(self, name: str, values: dict[tuple[str, str], str]) -> CellFormula:
        first, study = self.next_row("Scores"), self.study
        for metric in study.weights:
            references = study.by_workload(metric, study.metrics[metric].reference)
            for workload, reference in references.items():
                row = self.next_row("Scores")
                ratio = f"D{row}/E{row}" if meaning(metric).higher_is_better else f"E{row}/D{row}"
                if study.normalisation == "capped":
                    ratio = f"IFERROR(MIN({ratio},1),1)"
                share = "1" if workload == ALL else self._share(workload, list(references))
                parts = map(CellFormula, (ratio, share, self.weights[metric], f"F{row}*G{row}*H{row}"))
                value = CellFormula(values[workload, metric], "General")
                self.add("Scores", name, metric, workload.replace(ALL, "all"), value, reference, *parts)
        return CellFormula(f"SUM(Scores!I{first}:I{self.next_row('Scores') - 1})")

    def _costs(self, standing: CandidateScore, watts: str | None) -> str | None:
        name, cost, cell = standing.candidate, standing.cost, self.cell
        if cost is None:
            return None
        prices = self.study.candidate(name).costs or CandidatePrices()
        first, running = self.next_row("Costs"), "0"
        lines: dict[str, list[object]] = {}
        for priced in prices.once | prices.per_year:
            once, each_year = prices.once.get(priced), prices.per_year.get(priced)
            lines[priced] = [once.amount if once else 0, each_year.amount if each_year else 0]
        stated = first, first + len(lines) - 1  # the rows of the prices, without power and cooling
        if "power" in cost.lines:
            yearly = f"{watts}/1000*{cell['kwh']}*{cell['hours']}*{DAYS}"
            running = f"{watts}/1000*{cell['kwh']}*{cell['pue']}"
            lines["power"] = [0, CellFormula(yearly, MONEY)]
            lines["cooling"] = [0, CellFormula(f"{yearly}*({cell['pue']}-1)", MONEY)]
        for item, amounts in lines.items():
            row = self.next_row("Costs")
            self.add(
                "Costs", name, item, *amounts, CellFormula(f"ROUND(C{row}+D{row}*{cell['annuity']},2)", MONEY)
            )
        if cost.total is None:
            self.add("Check", name, meaning(TOTAL_COST).title, None, "Unknown: power was not measured")
            return None
        summed = CellFormula(f"SUM(Costs!E{first}:E{self.next_row('Costs') - 1})", MONEY)
        total = self.check(name, meaning(TOTAL_COST).title, summed, cost.total)
        for offer, break_even in zip(prices.cloud, cost.cloud, strict=True):
            self._cloud(name, offer, break_even, stated, running)
        return total

    def _cloud(
        self, name: str, offer: CloudOffer, break_even: BreakEven, stated: tuple[int, int], running: str
    ) -> None:
        cell, row = self.cell, self.next_row("Cloud")
        upfront, price, reserved, outlay, yearly, hourly, saving, needed, year, level = (
            f"Cloud!{column}{row}" for column in "CDEFGHIJKL"
        )
        annuity, hours = cell["annuity"], cell["hours"]
        first, last = stated
        sums = (
            f"SUM(Costs!C{first}:C{last})-{upfront}",
            f"SUM(Costs!D{first}:D{last})-{reserved}*{price}*24*{DAYS}",
            f"({running}-(1-{reserved})*{price})*{DAYS}",
            f"-{yearly}-{hourly}*{hours}",
        )
        self.add(
            "Cloud",
            *(name, offer.name, offer.upfront.amount, offer.per_hour.amount, int(offer.reserved)),
            *(CellFormula(text, MONEY) for text in sums),
            CellFormula(f"IF({saving}>0,MAX({outlay},0)/{saving},0)"),
            CellFormula(f"MAX(1,SUMPRODUCT(({cell['earlier']}<{needed})*1))", "0"),
            CellFormula(f"IF({hourly}=0,0,-({outlay}+{yearly}*{annuity})/({hourly}*{annuity}))"),
        )
        rent = f"ROUND({upfront}+{price}*IF({reserved}=1,24,{hours})*{DAYS}*{annuity},2)"
        years = f"{year}-1+({needed}-INDEX({cell['earlier']},{year}))/INDEX({cell['factors']},{year})"
        day = f'IF({outlay}>{saving}*{annuity},"none",{cell["start"]}+ROUNDUP(ROUND(({years})*{DAYS},8),0))'
        within = f'IF(AND({level}>0,{level}<24),ROUND({level},2),"none")'
        for figure, formula, reported in (
            ("cost", CellFormula(rent, MONEY), break_even.total),
            ("break-even date", CellFormula(day, "yyyy-mm-dd"), break_even.day and _date(break_even.day)),
            ("break-even hours a day", CellFormula(within, "0.00"), break_even.hours_per_day),
        ):
            self.check(name, f"{offer.name}: {figure}", formula, "none" if reported is None else reported)


def _date(day: date) -> CellFormula:
    return CellFormula(f"DATE({day.year},{day.month},{day.day})", "yyyy-mm-dd")


def workbook(study: Study, ranking: Ranking, source: str) -> bytes:
    book = _FormulaWorkbook(study)
    book.add_input("Figures of", source)
    for standing in ranking.standings:
        book.candidate(standing)
    return xlsx_bytes(Sheet(name, _HEADERS[name], rows) for name, rows in book.rows.items() if rows)
