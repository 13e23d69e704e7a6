"""Entries about people and signatures that no honest command would write, and the reason for each refusal."""

import datetime
from base64 import b64encode

import pytest

from tests.judgement.book import FAIL, NOISY, NOTHING, OTHER, Book, chain, founding, refused, root
from tests.support.lab import ENGINEER, QA, actor
from validation.ledger import certificates, clock, events
from validation.ledger.envelope import envelope, parse
from validation.ledger.policy import default_policy
from validation.ledger.rules.people import endorsed_bytes
from validation.ledger.state import RECOVERY

AUTHORED, APPROVED = {"meaning": "authored", "by": "engineer"}, {"meaning": "approved", "by": "qa"}
REVIEWED = {"meaning": "reviewed", "by": ["reviewer", "qa"]}


def rewritten(book, entry, by=ENGINEER, **changes):
    """The entry with another predicate, and a valid signature."""
    statement, key = parse(book.records.files.read(entry.path)).statement, actor(by).key
    statement = statement.model_copy(update={"predicate": statement.predicate.model_copy(update=changes)})
    return parse(envelope(statement, certificates.key_id(key.public), key.sign))


def revoke(book, name, by=ENGINEER):
    return book.add(events.Revoked(person=name, reason="Left"), by)


def ask_roles(book, name, *roles):
    return book.add(events.RolesRequested(person=name, roles=roles, reason="Moved"))


def rotate(book, name, *roles, endorser=None):
    signed = endorsed_bytes(book.state.graph.entries[0].hash, name, actor(name, "new").key.public)
    endorsement = b64encode(actor(endorser or name).key.sign(signed)).decode()
    return book.request(name, *roles, key="new", endorsement=endorsement)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sequence": 99}, "sequence number"),
        ({"parents": (NOTHING,)}, "missing or altered"),
        ({"workspace": NOTHING}, "another workspace"),
        ({"parents": (), "sequence": 1}, "another workspace"),
        ({"actor": ENGINEER.upper()}, "misspells"),
        ({"time": "2999-01-01T00:00:00Z"}, "expired"),
        ({}, "occurs twice"),
    ],
)
def test_a_well_signed_entry_out_of_its_place_is_refused(book, changes, reason):
    entry = rewritten(book, book.add(events.PassphraseChanged()), **changes)
    with refused(reason):
        book.records.ledger.admit(entry)


@pytest.mark.parametrize(
    ("stated", "reason"),
    [
        (lambda: {"chain": ()}, "foreign root"),
        (lambda: {"chain": chain(ENGINEER, QA)}, "not signed with the enrolled key"),
        (lambda: {"root": root("new")}, "does not lead to this workspace's root"),
        (lambda: {"recovery": chain(ENGINEER)[0]}, "must not be a person's key"),
        (lambda: {"roles": ("engineer",)}, "cannot found"),
        (lambda: {"roles": ("administrator", "automation")}, "no other role"),
    ],
)
def test_a_founder_proves_their_key_root_and_role(stated, reason):
    with refused(reason):
        Book().add(founding(**stated()))


def test_nobody_is_enrolled_as_the_recovery_key(book):
    with refused("reserved"):
        Book().add(founding(chain=chain(RECOVERY, ENGINEER)), RECOVERY, ENGINEER)
    with refused("reserved"):
        book.request(RECOVERY.lower(), "qa", key=OTHER)


def test_a_founding_entry_names_no_earlier_entry(book):
    for changes in ({"workspace": NOTHING}, {"parents": (NOTHING,)}):
        entry, ledger = rewritten(book, book.state.graph.entries[0], **changes), Book().records.ledger
        with refused("foreign root"):
            ledger.apply(ledger.place(entry), entry)


def test_a_request_proves_a_key_that_is_new_and_its_own(book):
    with refused("not signed with the enrolled key"):
        book.add(events.KeyRequested(roles=("qa",), public_key=actor("new").key.public), OTHER)
    for holder in (QA, RECOVERY):
        with refused(f"already enrolled, for {holder}"):
            book.request(OTHER, "engineer", key=holder)
    with refused("does not lead to this workspace's root"):
        book.request(OTHER, "engineer", chain=chain(OTHER, under="new"))
    with refused("no other role"):
        book.request(OTHER, "automation", "qa")
    with refused("no other role"):
        ask_roles(book, QA, "automation", "qa")


def test_one_key_is_not_granted_under_two_names(book):
    second = book.request("Twin", "engineer", key=OTHER)
    book.enrol(OTHER, "engineer")
    with refused("already enrolled"):
        book.sign(second, "authorised", ENGINEER, chain=chain("Twin", OTHER))


def test_authorising_gives_a_certificate_for_the_key_that_was_asked_for(book):
    for request, name in ((book.request(OTHER, "engineer"), OTHER), (ask_roles(book, QA, "engineer"), QA)):
        with refused("The certificate is for"):
            book.sign(request, "authorised", ENGINEER, chain=chain(name, "new"))


def test_a_rotation_is_endorsed_by_the_old_key_and_gains_nothing(book):
    with refused("not endorsed"):
        rotate(book, QA, "qa", endorser=ENGINEER)
    for name in (ENGINEER, OTHER):
        with refused("roles stay as they are"):
            rotate(book, name, "qa")


def test_a_replaced_key_of_an_approver_needs_an_approver(book):
    before = book.view.person(QA)
    book.sign(book.request(QA, "qa", key="new"), "authorised", ENGINEER, chain=chain(QA, "new"))
    assert book.view.person(QA) is before


def test_a_revoked_person_gets_no_roles_back_with_the_old_key(book):
    request = ask_roles(book, QA, "qa", "engineer")
    revoke(book, QA)
    with refused("have changed since"):
        book.sign(request, "authorised", ENGINEER, chain=chain(QA))
    with refused("not enrolled"):
        ask_roles(book, QA, "qa")


@pytest.mark.parametrize("loss", ["key", "role"])
def test_an_approval_beside_the_loss_of_its_key_or_role_does_not_count(book, loss):
    draft = book.author(book.draft())
    fork = book.state.graph.entries[-1]
    if loss == "key":
        book.sign(rotate(book, QA, "qa"), "authorised", ENGINEER, chain=chain(QA, "new"))
    else:
        book.sign(ask_roles(book, QA, "engineer"), "authorised", ENGINEER, chain=chain(QA))
    with book.beside(fork):
        book.sign(draft)
        assert book.state.items[draft.hash].signatures[-1].completes
    assert book.view.approved("P") is None


def test_whom_an_overruled_entry_enrolled_signs_nothing_that_counts(book):
    draft = book.author(book.draft())
    fork = book.state.graph.entries[-1]
    revoke(book, QA)
    with book.beside(fork):
        book.enrol(OTHER, "qa")
        book.sign(draft, by=OTHER)
    assert book.view.approved("P") is None


def test_the_recovery_key_only_restores_people(book):
    proposal = events.PolicyProposed(policy=default_policy(), reason="SOP")
    with refused("only restores and revokes"):
        book.add(proposal, RECOVERY)
    with refused("only restores people's keys"):
        book.sign(book.author(book.draft()), by=RECOVERY)


def test_each_act_takes_its_role(book):
    protocol = book.protocol()
    book.enrol(OTHER, "administrator")
    step = events.Performed(protocol=protocol.hash, target="main", case="A", observed="x", as_expected=True)
    with refused("cannot propose a policy"):
        book.add(events.PolicyProposed(policy=default_policy(), reason="SOP"), QA)
    with refused("cannot revoke another"):
        revoke(book, ENGINEER, by=QA)
    with refused("cannot write a plan"):
        book.render("plan", "PLAN", by=QA)
    with refused("cannot execute"):
        book.start(protocol, by=QA)
    with refused("cannot withdraw"):
        book.add(events.WithdrawalProposed(protocol="P", reason="x"), QA)
    with refused("cannot carry out a manual step"):
        book.add(step, OTHER)
    with refused("cannot sign Q v1 as approved"):
        book.sign(book.author(book.draft("Q")), by=OTHER)
    book.enrol("new", "engineer")
    with refused("cannot acknowledge"):
        book.add(events.Acknowledged(entry=protocol.hash, comment="x"), "new")


def test_an_entry_speaks_only_of_its_own_past(book):
    fork = book.state.graph.entries[-1]
    draft = book.draft()
    with refused("does not come before it"):
        book.add(events.TimeStamped(entry=NOTHING))
    with book.beside(fork):
        with refused("does not come before it"):
            book.add(events.Acknowledged(entry=draft.hash, comment="x"))
        with refused("names nothing that awaits"):
            book.author(draft)


def test_a_signature_has_the_meaning_that_is_due(book):
    draft = book.draft()
    with refused("next be signed as authored, not as approved"):
        book.sign(draft, by=ENGINEER)
    with refused("needs its reason"):
        book.sign(book.author(draft), "rejected", comment=" ")


def test_what_was_rejected_approved_or_replaced_takes_no_signature(book):
    first = book.author(book.draft())
    second = book.author(book.draft())
    book.reject(second)
    for item, reason in (
        (first, "later version"),
        (second, "was rejected"),
        (book.protocol(), "fully signed"),
    ):
        with refused(reason):
            book.sign(item)
    assert not book.view.approval(book.state.items[second.hash])


def test_a_rejection_overrules_an_approval_beside_it_and_the_run_that_followed(book):
    draft = book.author(book.draft())
    fork = book.state.graph.entries[-1]
    book.reject(draft)
    with book.beside(fork):
        book.sign(draft)
        ended = book.run(draft)
        report = book.report(ended)
    with refused("rests on an entry that was overruled"):
        book.author(report)
    with refused("exactly one run that has ended"):
        book.report(ended)
    with refused("cites a document that is not"):
        book.summary(book.report(book.run(book.protocol())), cites=[report])


def test_a_proposal_cannot_undo_a_later_policy(book):
    early = book.add(events.PolicyProposed(policy=default_policy(), reason="SOP"))
    book.adopt(alone=False)
    with refused("policy has changed since"):
        book.sign(early, "authorised", ENGINEER)


def test_claiming_to_work_alone_needs_the_policy_and_no_other_approver(book):
    with refused("wrote or executed"):
        book.sign(book.author(book.draft()), by=ENGINEER, independent=False)
    for alone, independent in ((False, False), (True, True)):
        single = Book()
        single.add(founding(policy=default_policy().model_copy(update={"alone": alone})))
        with refused("wrote or executed"):
            single.sign(single.author(single.draft()), by=ENGINEER, independent=independent)
    with refused("wrote or executed"):
        request = ask_roles(book, QA, "qa", "reviewer")
        book.sign(request, "authorised", ENGINEER, chain=chain(QA))
        book.sign(request, independent=False)


def test_working_alone_is_for_ones_own_documents_only():
    book = Book()
    book.add(founding())
    book.enrol(OTHER, "engineer")
    with refused("cannot sign P v1 as approved"):
        book.sign(book.author(book.draft()), by=OTHER, independent=False)


def test_two_reviews_take_two_people(book):
    book.adopt({"protocol": [AUTHORED, REVIEWED, REVIEWED, APPROVED]})
    draft = book.author(book.draft())
    book.sign(draft, "reviewed")
    with refused("already signed"):
        book.sign(draft, "reviewed")


def test_an_inconclusive_run_goes_to_the_reviewer_whom_the_protocol_names(book):
    book.enrol(OTHER, "reviewer")
    ended = book.run(book.protocol(reviewer=OTHER), NOISY)
    with refused("goes to the reviewer"):
        book.deviation(ended)
    deviation = book.author(book.deviation(ended, reviewer=OTHER))
    with refused(f"goes to {OTHER}"):
        book.sign(deviation, "reviewed")
    book.sign(deviation, "reviewed", OTHER)
    assert book.view.open_deviations("main")
    book.sign(deviation)
    assert not book.view.open_deviations("main")


@pytest.mark.parametrize("kind", ["summary", "deviation", "fleet", "award"])
def test_whoever_executed_a_run_approves_nothing_that_rests_on_it(book, kind):
    book.enrol(OTHER, "engineer", "qa")
    start = book.start(book.protocol(), "farm/a" if kind == "fleet" else "main", by=OTHER)
    ended = book.end(start, by=OTHER, **{"says": FAIL} if kind == "deviation" else {})
    item = book.summary(book.report(ended)) if kind == "summary" else getattr(book, kind)(ended)
    with refused("wrote or executed"):
        book.approve(item, by=OTHER)


class TestExternalApproval:
    def record(self, book, item, by=ENGINEER, approver="Outside QA", days=0, copy=True):
        date = clock.moment(clock.now()).date() + datetime.timedelta(days=days)
        external = events.ExternalApproval(approver=approver, date=date, system="Paper", reference="1")
        return book.sign(item, by=by, external=external, evidence={"signed-copy": {}} if copy else {})

    @pytest.mark.parametrize(
        ("stated", "reason"),
        [
            ({"by": RECOVERY}, "Only an enrolled person"),
            ({"by": "new"}, "Only an enrolled person"),
            ({"by": QA, "approver": QA.lower()}, "their own approval"),
            ({"by": QA, "approver": ENGINEER}, "wrote or executed"),
            ({"approver": "new"}, "cannot sign as approved"),
            ({"days": -3}, "date must lie between"),
            ({"days": 3}, "date must lie between"),
            ({"copy": False}, "signed copy"),
        ],
    )
    def test_is_another_persons_and_is_evidenced(self, book, stated, reason):
        book.adopt(external=["protocol"])
        book.enrol("new", "automation")
        draft = book.author(book.draft())
        with refused(reason):
            self.record(book, draft, **stated)
        self.record(book, draft)
        assert book.view.approved("P")

    def test_needs_the_policy_and_follows_the_author(self, book):
        with refused("allows no external"):
            self.record(book, book.author(book.draft()))
        book.adopt(external=["protocol"])
        with refused("must first be signed as authored"):
            self.record(book, book.draft())
