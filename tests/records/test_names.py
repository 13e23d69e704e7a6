"""People keep their own script, in the records, their certificates and the documents that they sign."""

from base64 import b64decode

import pytest
from asn1crypto.x509 import Certificate

from tests.support.lab import ENGINEER, Lab, git
from tests.support.office import text_of
from validation.ledger.rules.people import check_name
from validation.ledger.state import name_key
from validation.schema.errors import RefusedError

LONG = "Руководитель отдела обеспечения качества испытательного центра"
PERSIAN = "تأیید\u200cکننده"


@pytest.mark.filterwarnings("ignore:Attribute's length")  # pytest drops the tool's own filter
def test_a_long_name_in_another_script_signs(tmp_path, bare):
    lab = Lab.create(tmp_path / "lab", bare)
    lab.found()
    lab.enrol(LONG, "qa")
    lab.sign(ENGINEER, "IQ-001")
    lab.sign(LONG, "IQ-001")
    assert LONG in text_of(lab.files("documents/IQ-001*")[0])
    assert git(lab.root, "log", "-1", "--format=%an").strip() == LONG
    issued = Certificate.load(b64decode(lab.view.person(LONG).chain[0]))
    assert issued.subject.native["common_name"] == LONG
    assert lab.problems() == ""


def test_a_joiner_is_allowed_and_makes_no_other_person():
    check_name(PERSIAN)
    assert name_key("Q\u200dA") == name_key("QA")
    for name in ("Ж" * 65, "\u200c", "Q\u202eA"):
        with pytest.raises(RefusedError, match="1 to 64 characters"):
            check_name(name)
