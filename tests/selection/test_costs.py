"""Cost arithmetic against cases worked out by hand, a day-by-day ledger, and LibreOffice Calc."""

from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.selection.support import DELAY, SPEED, TERMS, attempt, ranked, study_of
from tests.support.office import convert
from validation.selection.award import MetricReading
from validation.selection.costs import ownership
from validation.selection.money import CandidatePrices, CostTerms
from validation.selection.workbook import workbook

POWER = {"electricity": {"per_kwh": "0.25", "pue": "1.4"}}
PRICES = {
    "once": {"hardware": 30000, "integration": 4000, "validation": 6000},
    "per_year": {"support": 2000, "revalidation": 1500, "licences": 500, "staff": 4000},
    "cloud": [
        {"name": "=1+1", "per_hour": "10.70"},
        {"name": "Reserved", "per_hour": "2.50", "reserved": True, "upfront": 5000},
        {"name": "Cheap", "per_hour": "0.50"},
    ],
}


def cost(prices=PRICES, watts=2000, **terms):
    power = MetricReading.of(watts, watts, watts)
    return ownership(CostTerms.model_validate(TERMS | terms), CandidatePrices.model_validate(prices), power)


def test_three_years_with_power_and_cooling():
    found = cost(**POWER)
    # 2 kW × 10 h × 365 × 3 = 21,900 kWh at 0.25; cooling adds 40%.
    assert (found.lines["power"], found.lines["cooling"], found.lines["staff"]) == (5475, 2190, 12000)
    assert found.total == 40000 + 24000 + 5475 + 2190


def test_break_even_against_each_kind_of_offer():
    on_demand, reserved, cheap = cost(**POWER).cloud
    # Each hour saves 10.70 − 0.70: 36,500 − 8,000 a year pays 40,000 in 512.3 days. 64,000 / 10,950 = 5.84.
    assert (on_demand.total, on_demand.day) == (117165, date(2027, 1, 1) + timedelta(513))
    assert (on_demand.owning_wins, on_demand.hours_per_day) == ("above", Decimal("5.84"))
    # 5,000 + 2.50 × 26,280 = 70,700. Owning has 6,700 left for power: 6,700 / (0.70 × 1,095) = 8.74.
    assert (reserved.total, reserved.day) == (70700, None)
    assert (reserved.owning_wins, reserved.hours_per_day) == ("below", Decimal("8.74"))
    assert (cheap.day, cheap.hours_per_day, cheap.owning_wins) == (None, None, "never")


def test_discounting_matches_the_annuity_table():
    # 1,000 a year for 5 years at 10% is worth 3,790.79.
    found = cost({"once": {"hardware": 100}, "per_year": {"support": 1000}}, years=5, discount_rate="10%")
    assert found.total == Decimal("3890.79")


def test_money_is_exact_and_rounds_half_up():
    assert cost({"once": {"hardware": "0.10", "support": "0.20"}}).total == Decimal("0.3")
    # 2.01 / 2 is 1.005, which a float holds as 1.00499…
    assert cost({"per_year": {"staff": "2.01"}}, years=1, discount_rate=1).total == Decimal("1.01")


@given(st.integers(1, 50000), st.integers(0, 5000), st.integers(1, 9), st.integers(0, 20), st.booleans())
def test_the_date_is_that_of_a_daily_ledger(hardware, support, price, percent, reserved):
    offer = {"name": "c", "per_hour": price, "reserved": reserved}
    prices = {"once": {"hardware": hardware}, "per_year": {"support": support}, "cloud": [offer]}
    owed, expected = Fraction(hardware), None
    for day in range(3 * 365):
        saved = price * (24 if reserved else 10) - Fraction(support, 365)
        owed -= saved * Fraction(100, 100 + percent) ** (day // 365 + 1)
        if owed <= 0:
            expected = date(2027, 1, 1) + timedelta(day + 1)
            break
    assert cost(prices, discount_rate=f"{percent}%").cloud[0].day == expected


@pytest.mark.needs("soffice")
def test_libreoffice_recalculates_the_workbook_to_our_figures(tmp_path):
    metrics = {
        SPEED: {"weight": "0.4", "reference": {"x": 100, "y": 10}},
        DELAY: {"weight": "0.3", "reference": {"y": 10}},
        "work_per_joule": {"weight": "0.1", "reference": 0.1},
        "unit_cost": {"weight": "0.1", "reference": 10},
        "total_cost": {"weight": "0.1", "reference": 70000},
    }
    runs = [
        attempt(name, {SPEED: speed * times, DELAY: 7 / times} | power, workload)
        for name, times, power in (("a", 1, {"power_w": 2000}), ("b", 1.7, {"power_w": 733.3}), ("c", 2, {}))
        for workload, speed in (("x", 200), ("y", 40))
    ]
    each, shares = {name: {"costs": PRICES} for name in "abc"}, {"x": "0.6", "y": "0.2"}
    for name, rate, form in (("plain", 0, "ratio"), ("discounted", "8%", "capped")):
        costs = TERMS | POWER | {"discount_rate": rate}
        study = study_of("abc", metrics, shares, each, costs=costs, normalisation=form)
        (tmp_path / f"{name}.xlsx").write_bytes(workbook(study, ranked(study, *runs), "S-AWARD v1"))
    edited = openpyxl.load_workbook(tmp_path / "plain.xlsx")
    edited["Costs"]["C2"].value += 0.01
    edited.save(tmp_path / "edited.xlsx")
    books = convert(
        [tmp_path / f"{n}.xlsx" for n in ("plain", "discounted", "edited")], tmp_path / "out", "xlsx"
    )
    plain, discounted, changed = (
        {row[:2]: row[2:] for row in list(openpyxl.load_workbook(b, data_only=True)["Check"].values)[1:]}
        for b in books
    )
    for found in (plain, discounted):
        assert [key for key, row in found.items() if row[2] != "yes"] == [
            ("c", "Cost of ownership"),
            ("c", "Score"),
        ]
    assert plain["a", "Cost of ownership"][0] == 71665
    # 160 a second for 10,950 hours is 6,307.2 million.
    assert plain["a", "Cost per million units of work"][0] == pytest.approx(71665 / 6307.2)
    assert plain["a", "=1+1: break-even date"][0].date() == date(2028, 5, 28)
    assert (changed["b", "Cost of ownership"][2], changed["a", "Cost of ownership"][2]) == ("NO", "yes")
    assert [cell.data_type for cell in openpyxl.load_workbook(books[0])["Cloud"][2][:2]] == ["s", "s"]
