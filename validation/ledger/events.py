"""What an entry can say. This is a stored format: add optional fields and new types, and change nothing."""

from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from validation.ledger.clock import moment
from validation.ledger.policy import DocumentKind, Meaning, Policy, Role
from validation.schema.assessment import ChangePath
from validation.schema.base import Digest, Model, Text, later
from validation.schema.protocol import Phase
from validation.schema.results import Verdict


def _real_time(text: str) -> str:
    moment(text)
    return text


Time = Annotated[
    str, StringConstraints(pattern=r"^2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9:]{8}Z$"), AfterValidator(_real_time)
]
Der = str  # base64 of DER
Chain = tuple[Der, ...]  # the person's own certificate first, the root last
DocumentId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=140)]
Number = Annotated[int, Field(ge=1)]


class Founded(Model):
    type: Literal["founded"] = "founded"
    system: Text
    demonstration: bool
    root: Der
    recovery: Der  # the recovery key's certificate; the root itself, unless a site's PKI is used
    roles: tuple[Role, ...]  # the founder's
    chain: Chain
    policy: Policy


class KeyRequested(Model):
    """Signed with the new key: an enrolment, a rotation, or the replacement of a lost key."""

    type: Literal["key_requested"] = "key_requested"
    roles: tuple[Role, ...]
    public_key: Der
    chain: Chain = ()  # from a site's PKI; otherwise an administrator issues one
    endorsement: str | None = None  # the old key's signature, which makes this a rotation
    reason: str = ""


class RolesRequested(Model):
    type: Literal["roles_requested"] = "roles_requested"
    person: Text
    roles: tuple[Role, ...]
    reason: Text


class Revoked(Model):
    type: Literal["revoked"] = "revoked"
    person: Text
    reason: Text


class PassphraseChanged(Model):
    type: Literal["passphrase_changed"] = "passphrase_changed"


class PolicyProposed(Model):
    type: Literal["policy_proposed"] = "policy_proposed"
    policy: Policy
    reason: Text


class WithdrawalProposed(Model):
    type: Literal["withdrawal_proposed"] = "withdrawal_proposed"
    protocol: DocumentId
    reason: Text


class DocumentWritten(Model):
    """One version of a document. Its subjects are the unsigned file, its template and its data."""

    type: Literal["rendered"] = "rendered"
    kind: DocumentKind
    id: DocumentId
    version: Number
    title: str
    content: Digest  # of the document's parts, without the signature block
    reason: str
    family: Phase | None = None  # a protocol's
    source: Digest | None = None  # a protocol's: see `FrozenProtocol.source`
    # A protocol's (none: all), the one of a report or summary, or the nodes that a fleet report releases.
    targets: tuple[str, ...] = ()
    across: bool = False  # a protocol's: it runs once, across a fleet's nodes
    # The ended runs of a report, fleet report or deviation; a summary's reports; or a change's release.
    basis: tuple[Digest, ...] = ()
    outcome: Verdict | None = None
    cites: tuple[Digest, ...] = ()  # a summary's change and deviations, or a change's requests
    released: bool = False  # a summary's: approving it releases the target
    reviewer: str | None = None  # a protocol's or deviation's: who decides inconclusive results
    reference: str = ""  # the site's own number for a change or deviation
    number: str = ""  # the document's, in the site's scheme
    path: ChangePath | None = None  # a change's
    window: bool = False  # a change's or fleet report's: QA must decide on the work done meanwhile
    retests: tuple[Digest, ...] = ()  # a deviation's ended runs; none: the results are accepted
    # A summary's: it is a requalification record, whose basis is ended runs.
    # A change's or protocol's: it is part of that record, and takes no signature of its own.
    one_step: bool = later(False)


class ExternalApproval(Model):
    approver: Text
    date: date
    system: Text
    reference: Text


class Signed(Model):
    type: Literal["signed"] = "signed"
    item: Digest
    content: Digest | None = None
    meaning: Meaning
    comment: str = ""
    independent: bool = True
    chain: Chain = ()  # the certificate that authorising a person gives them
    external: ExternalApproval | None = None
    decision: str = ""  # on the work done while the target's state was unknown
    repeat: tuple[Text, ...] = ()  # widens a change's scope
    omit: tuple[Text, ...] = ()  # narrows it; `comment` is the justification
    conclusion: str = later("")  # the engineer's, on a requalification record


class Issued(Model):
    """The fully signed file, which cannot name its own hash. Its subject is that file."""

    type: Literal["issued"] = "issued"
    signature: Digest


class RunStarted(Model):
    type: Literal["run_started"] = "run_started"
    number: Number
    protocol: Digest
    target: Text
    devices: tuple[str, ...]
    baselines: dict[str, Digest] = Field(default_factory=dict)  # ended runs that it is compared with
    spool: str  # names the local folder that keeps its observations until it ends
    change: Digest | None = None  # the assessment that lets it carry results forward
    nodes: tuple[Text, ...] = ()  # for a run across a fleet: those that it asked for
    collector: Der | None = None  # a fleet's: the public key that seals its observations until it ends
    production: tuple[Text, ...] = later(())  # for a check of production: its cases, in place of the others
    log: Digest | None = later(None)  # and the log that it judged


class RunEnded(Model):
    type: Literal["run_ended"] = "run_ended"
    run: Digest
    outcome: Verdict | Literal["aborted"]
    node: str
    devices: tuple[str, ...]
    judges: tuple[str, ...]
    published: bool | None = None  # None: no remote was set
    notices: tuple[str, ...] = ()
    failed: int = 0  # results, known limitations aside
    inconclusive: int = 0  # likewise; none in an aborted run
    carried: tuple[str, ...] = ()  # tests that it did not measure
    carried_from: Digest | None = None  # the ended run that holds their results
    began: Time | None = later(None)  # when its turn came, if it waited after its start
    job: str = ""  # Slurm's number
    nodes: tuple[Text, ...] = ()  # for a run across a fleet: those that took part
    concern: str = later("")  # why it is a deviation, whatever its results


class StatusChecked(Model):
    """A target was compared with its release. `tried` is a candidate, which says nothing of production."""

    type: Literal["checked"] = "checked"
    target: Text
    release: Digest
    result: Literal["matched", "differed", "unreachable", "tried", "outlier"]  # the last: among its fleet
    gate: Verdict | None = None


class Performed(Model):
    """A person carried out a manual step. Its subjects are the attachments."""

    type: Literal["performed"] = "performed"
    protocol: Digest
    target: Text
    case: Text
    observed: Text
    as_expected: bool


Notice = Literal["dry_run", "failed_dry_run", "passed_dry_run", "failed_signing"]


class Noticed(Model):
    """Something that happened while no key was at hand, recorded by the next person who signs."""

    type: Literal["noticed"] = "noticed"
    id: str  # random, so that it is recorded once
    what: Notice
    time: Time
    about: str  # a protocol's id, or a person's name
    detail: str
    target: str = later("")  # of a dry run's result


class Relabelled(Model):
    """Settles a clash of numbers after a merge."""

    type: Literal["relabelled"] = "relabelled"
    entry: Digest
    suffix: Annotated[str, StringConstraints(pattern=r"^[b-z]+$")]


class Acknowledged(Model):
    """A person explains why the clock was wrong at an entry."""

    type: Literal["acknowledged"] = "acknowledged"
    entry: Digest
    comment: Text


class TimeStamped(Model):
    """Its subject is an RFC 3161 token over `entry`, and so over all that came before."""

    type: Literal["time_stamped"] = "time_stamped"
    entry: Digest


Event = Annotated[
    Founded
    | KeyRequested
    | RolesRequested
    | Revoked
    | PassphraseChanged
    | PolicyProposed
    | WithdrawalProposed
    | DocumentWritten
    | Signed
    | Issued
    | RunStarted
    | RunEnded
    | StatusChecked
    | Performed
    | Noticed
    | Relabelled
    | Acknowledged
    | TimeStamped,
    Field(discriminator="type"),
]
