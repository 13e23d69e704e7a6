"""The checks of production that were recorded, for a review and for the review page."""

from validation.documents.content.production import ReviewedCheck
from validation.documents.content.releases import disposition
from validation.ledger.records import Records
from validation.verifier.releases.release import RecordedRun


def reviewed_checks(records: Records, target: str, since: str = "") -> list[ReviewedCheck] | None:
    """Oldest first. None if there are none, and no limits for production are approved either."""
    view, checks = records.view, []
    for run in view.production_checks(target):
        if run.entry.time >= since and (ending := view.completion(run)):
            recorded, drifted = RecordedRun(records, run), run in view.deviating(run.event.target)
            closure = (
                f"{view.deviation_label(run)}. {disposition(view, view.deviation(run))}" if drifted else ""
            )
            limit = min((case.criterion["alarm_beyond"] for case in recorded.specification.cases), default=0)
            checks.append(
                ReviewedCheck(
                    view.label(run), run.entry.time, recorded.results, limit, ending.event.notices, closure
                )
            )
    planned = checks or any(records.specification(protocol).production for protocol in view.protocols(target))
    return checks if planned else None
