"""Every kind of document. mypy fails while one of `DocumentKind` is missing here, or is incomplete."""

from typing import assert_never, get_args

from validation.ledger.documents.award import AwardReport
from validation.ledger.documents.base import DocumentType
from validation.ledger.documents.change import ChangeRecord
from validation.ledger.documents.change_rules import RulesVersion
from validation.ledger.documents.deviation import DeviationReport
from validation.ledger.documents.extract import Extract
from validation.ledger.documents.fleet_report import FleetReport
from validation.ledger.documents.lifecycle import LifecycleDocument
from validation.ledger.documents.note import BenchmarkNote
from validation.ledger.documents.protocol import ProtocolVersion
from validation.ledger.documents.report import RunReport
from validation.ledger.documents.retirement import Retirement
from validation.ledger.documents.review import PeriodicReview
from validation.ledger.documents.study import StudyVersion
from validation.ledger.documents.summary import SummaryReport
from validation.ledger.policy import DocumentKind


def document_type(kind: DocumentKind) -> type[DocumentType]:
    match kind:
        case "protocol":
            return ProtocolVersion
        case "report":
            return RunReport
        case "summary":
            return SummaryReport
        case "rules":
            return RulesVersion
        case "change":
            return ChangeRecord
        case "deviation":
            return DeviationReport
        case "review":
            return PeriodicReview
        case "retirement":
            return Retirement
        case "plan":
            return LifecycleDocument
        case "extract":
            return Extract
        case "note":
            return BenchmarkNote
        case "fleet":
            return FleetReport
        case "study":
            return StudyVersion
        case "award":
            return AwardReport
        case _:
            assert_never(kind)


ID_PREFIXES = tuple(filter(None, (document_type(kind).id_prefix for kind in get_args(DocumentKind))))
