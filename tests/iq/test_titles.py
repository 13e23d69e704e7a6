"""A drafted title says what its test expects."""

import pytest

from validation.iq import catalogue
from validation.iq.drafting import draft_tests
from validation.iq.fact import FactTest
from validation.schema.facts import Fact

DETERMINISTIC = "Only deterministic algorithms are used"


def title(fact, expect, **written):
    (check,) = FactTest(id="T", fact=fact, expect=expect, **written).checks(None)
    return check.title


def test_drafted_flags_are_titled_by_their_value():
    values = {
        "torch.default.deterministic": False,
        "gpu.count": 2,
        "gpu.0.ecc.enabled": True,
        "gpu.1.ecc.enabled": False,
        "gpu.0.mig.enabled": False,
        "gpu.1.mig.enabled": False,
        "torch.device.count": 2,
        "torch.default.cudnn_tf32": False,
    }
    drafts = draft_tests({name: Fact(value=value, source="") for name, value in values.items()}, [])
    flags = [test for tests in drafts.values() for test in tests if isinstance(test["expect"], bool)]
    assert {test["title"]: test["expect"] for test in flags} == {
        "Nondeterministic algorithms are allowed": False,
        "ECC is enabled (GPU 0)": True,
        "ECC is disabled (GPU 1)": False,
        "MIG is disabled": False,
        "TF32 is not allowed in convolutions": False,
    }


@pytest.mark.parametrize("name", [name for name, entry in catalogue.ENTRIES.items() if entry.form == "flag"])
def test_no_flag_has_one_title_for_both_values(name):
    fact = name.replace(".N.", ".*.").replace("NAME", "host")
    assert len({title(fact, expect) for expect in ("true", "false", "present")}) == 3
    assert title(fact, {"not": "true"}) == title(fact, "false")


def test_a_drafted_title_follows_an_edit_and_a_persons_own_stays():
    fact = "torch.default.deterministic"
    assert title(fact, "false", title=DETERMINISTIC) == "Nondeterministic algorithms are allowed"
    assert title(fact, "true", title="Nondeterministic algorithms are allowed") == DETERMINISTIC
    assert title(fact, "false", title="As in production") == "As in production"
