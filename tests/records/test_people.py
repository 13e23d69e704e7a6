import re
from pathlib import Path

import pytest

from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, actor
from validation.ledger import certificates, clock
from validation.ledger.events import KeyRequested, PassphraseChanged, Revoked, RolesRequested, Signed
from validation.ledger.state import RECOVERY
from validation.schema.errors import RefusedError
from validation.storage import keys
from validation.workflow.signing import people
from validation.workflow.signing.sign_items import add_signature

SECOND = "Second QA"


def roles(lab, name):
    person = lab.view.person(name)
    return person and sorted(person.roles)


def revoke(lab, name, by=ENGINEER):
    lab.append(by, Revoked(person=name, reason="Left"))


def ask_roles(lab, by, name, *wanted):
    return people.propose(lab.workspace, actor(by), RolesRequested(person=name, roles=wanted, reason="Asked"))


@pytest.mark.parametrize("options", [["--json"], []])
def test_the_recovery_passphrase_is_shown_once_and_stored_nowhere(at, tmp_path, options):
    lab, home = at("drafted"), {"QUALIFY_HOME": tmp_path / "home"}
    (tmp_path / "own").write_text("correct horse")
    enrol = "people", "enrol", ENGINEER, "--passphrase-file", tmp_path / "own"
    ran = qualify("-C", lab.root, *enrol, *options, env=home, expect=0)
    [passphrase] = re.findall(r"(?:[a-z2-9]{5}-){5}[a-z2-9]{5}", ran.out + ran.err)
    [key] = (tmp_path / "home/recovery").iterdir()
    assert str(key) in ran.out
    assert not options or (Path(ran.json["recovery_key"]), ran.json["recovery_passphrase"]) == (
        key,
        passphrase,
    )
    assert not any(passphrase.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert keys.load(key).unlock(passphrase).public == certificates.key_of(lab.view.state.founding.recovery)


def test_a_request_grants_nothing_until_an_administrator_signs(at):
    lab = at("founded")
    lab.request(QA, "qa")
    assert roles(lab, QA) is None
    with pytest.raises(RefusedError, match="not enrolled"):
        lab.append(QA, PassphraseChanged())
    lab.sign(ENGINEER, QA)
    assert roles(lab, QA) == ["qa"]


def test_only_an_administrator_authorises(at):
    lab = at("staffed")
    lab.request("Second Engineer", "engineer")
    with pytest.raises(RefusedError, match="takes the role administrator"):
        lab.sign(QA, "Second Engineer")


def test_nobody_grants_themselves_a_role(at):
    lab = at("founded")
    request = ask_roles(lab, ENGINEER, ENGINEER, "administrator", "engineer", "qa")
    assert roles(lab, ENGINEER) == ["administrator", "engineer"]
    with pytest.raises(RefusedError, match="Nobody grants themselves"):
        lab.sign(ENGINEER, ENGINEER)
    lab.forge(
        ENGINEER, Signed(item=request.entry.hash, meaning="authorised", chain=lab.view.person(ENGINEER).chain)
    )
    assert "Nobody grants themselves" in lab.problems()


@pytest.mark.parametrize("role", ["qa", "reviewer"])
def test_a_second_approver_needs_the_first(at, role):
    lab = at("staffed")
    lab.enrol(SECOND, role)
    assert roles(lab, SECOND) is None
    with pytest.raises(RefusedError, match="takes the role qa"):
        lab.sign(ENGINEER, SECOND)
    lab.sign(QA, SECOND)
    assert roles(lab, SECOND) == [role]


def test_promotion_to_approver_needs_an_approver_too(at):
    lab = at("staffed")
    lab.enrol("Second Engineer", "engineer")
    ask_roles(lab, ENGINEER, "Second Engineer", "engineer", "qa")
    assert roles(lab, "Second Engineer") == ["engineer"]
    lab.sign(QA, "Second Engineer")
    assert roles(lab, "Second Engineer") == ["engineer", "qa"]


def test_revoking_the_approver_does_not_let_the_administrator_pick_another(at):
    lab = at("staffed")
    revoke(lab, QA)
    lab.enrol(SECOND, "qa")
    assert roles(lab, SECOND) is None
    lab.sign(RECOVERY, SECOND)
    assert roles(lab, SECOND) == ["qa"]
    assert lab.findings() == {"recovery_key"}


def test_an_administrator_cannot_take_over_the_approver_with_a_replacement_key(at):
    lab = at("authored")
    lab.request(QA, "qa", key="the administrator's")
    lab.sign(ENGINEER, QA)
    with pytest.raises(RefusedError, match="not signed with the enrolled key"):
        lab.sign(QA, "IQ-001", key="the administrator's")


def test_a_lost_key_is_replaced_and_its_signatures_stay_valid(at):
    lab = at("qualified")
    lab.request(ENGINEER, key="new laptop")
    lab.sign(RECOVERY, ENGINEER)
    lab.append(ENGINEER, PassphraseChanged(), key="new laptop")
    with pytest.raises(RefusedError, match="not signed with the enrolled key"):
        lab.append(ENGINEER, PassphraseChanged())
    assert roles(lab, ENGINEER) == ["administrator", "engineer"]
    assert lab.findings() == {"recovery_key"}


def test_the_recovery_key_replaces_a_departed_administrator(at):
    lab = at("staffed")
    revoke(lab, ENGINEER, by=RECOVERY)
    lab.enrol("New Administrator", "administrator", "engineer", by=[RECOVERY])
    lab.enrol("Third Engineer", "engineer", by=["New Administrator"])
    assert roles(lab, "Third Engineer") == ["engineer"]
    assert lab.problems() == ""


def test_a_promoted_administrator_can_enrol(at):
    lab = at("staffed")
    ask_roles(lab, ENGINEER, QA, "qa", "administrator")
    lab.enrol(SECOND, "qa", by=[QA, QA])
    assert roles(lab, SECOND) == ["qa"]


def test_the_recovery_key_approves_no_document(at):
    with pytest.raises(RefusedError, match="only restores"):
        at("authored").sign(RECOVERY, "IQ-001")


def test_rotation_needs_the_old_key_and_no_second_approver(at):
    lab = at("authored")
    people.request_key(lab.workspace, actor(QA, "rotated"), (), old=actor(QA))
    lab.sign(ENGINEER, QA)
    with pytest.raises(RefusedError, match="not signed with the enrolled key"):
        lab.sign(QA, "IQ-001")
    assert lab.sign(QA, "IQ-001", key="rotated")[0].file
    with pytest.raises(RefusedError, match="not endorsed"):
        people.request_key(lab.workspace, actor(QA, "stolen"), (), old=actor(QA, "guessed"))


def test_an_administrator_rotates_in_one_step_but_gains_no_role_by_it(at):
    lab = at("founded")
    with pytest.raises(RefusedError, match="roles stay as they are"):
        people.request_key(
            lab.workspace, actor(ENGINEER, "rotated"), ["administrator", "qa"], old=actor(ENGINEER)
        )
    people.request_key(lab.workspace, actor(ENGINEER, "rotated"), (), old=actor(ENGINEER))
    assert lab.view.person(ENGINEER).key == actor(ENGINEER, "rotated").key.public


def test_an_old_request_cannot_undo_a_revocation(at):
    lab = at("staffed")
    people.request_key(lab.workspace, actor(QA, "rotated"), (), old=actor(QA))
    label = lab.tasks(ENGINEER)[0].label
    revoke(lab, QA)
    with pytest.raises(RefusedError, match="have changed since"):
        lab.sign(ENGINEER, label)


def test_a_leavers_earlier_signatures_stand_and_later_ones_do_not(at):
    lab = at("qualified")
    revoke(lab, QA)
    assert lab.findings() == set()
    assert lab.view.approved("SUM-main")
    lab.forge(QA, PassphraseChanged())
    assert "can no longer sign" in lab.problems()


def test_only_an_administrator_revokes_another(at):
    lab = at("staffed")
    with pytest.raises(RefusedError, match="cannot revoke another"):
        revoke(lab, ENGINEER, by=QA)
    revoke(lab, QA, by=QA)
    assert roles(lab, QA) == []


def test_an_expired_certificate_keeps_its_signatures_and_makes_no_more(at, monkeypatch):
    lab = at("qualified")
    monkeypatch.setattr(clock, "now", lambda: "2099-01-01T00:00:00Z")
    assert lab.findings() == set()
    with pytest.raises(RefusedError, match="expired"):
        lab.append(QA, PassphraseChanged())


@pytest.mark.parametrize(
    ("name", "wanted", "key", "refusal"),
    [
        ("Twin", ["qa"], ENGINEER, "already enrolled, for Test Engineer"),
        ("TEST  engineer", ["qa"], None, "already known"),
        ("recovery KEY", ["qa"], None, "reserved"),
        ("Robot", ["automation", "qa"], None, "no other role"),
        ("Two\nLines", ["qa"], None, "printable"),
    ],
)
def test_one_person_one_name_one_key(at, name, wanted, key, refusal):
    with pytest.raises(RefusedError, match=refusal):
        at("founded").request(name, *wanted, key=key or "spare")


def test_a_request_proves_possession_of_its_key(at):
    event = KeyRequested(roles=("qa",), public_key=actor(QA).key.public)
    with pytest.raises(RefusedError, match="not signed with the enrolled key"):
        at("founded").append(QA, event, key="another")


def test_a_certificate_must_be_for_the_key_that_asked(at):
    lab = at("founded")
    item, founder = lab.request(QA, "qa"), lab.view.person(ENGINEER)
    own = certificates.issue(
        QA, actor("spare").key.public, founder.chain[0], actor(ENGINEER).key.sign, authority=False
    )
    with pytest.raises(RefusedError, match="their key"):
        lab.append(ENGINEER, Signed(item=item.entry.hash, meaning="authorised", chain=(own, *founder.chain)))
    with lab.workspace.writing() as transaction:
        asked = transaction.view.state.items[item.entry.hash]
        assert add_signature(transaction, actor(ENGINEER), asked, "authorised").completes
