"""Audits a function in this process, on a sound stack or with results spoiled as a faulty kernel would."""

from validation.agent.operators.audit import Audit
from validation.agent.operators.calls import kernel_of
from validation.agent.operators.watcher import Watcher


def audited(work, operator=None, spoil=None):
    """`spoil` changes the result of each call of `operator`."""
    audit = Audit()

    def listener(call, run):
        def faulty():
            result = run()
            spoil(result if result is not None else call.written)
            return result

        return audit(call, faulty if kernel_of(call.operator) == operator else run)

    audit.watcher = Watcher(listener)
    with audit.watcher.watching():
        work()
    return audit


def unaudited(audit):
    return {row["operator"]: [*row["unaudited"]] for row in audit.rows() if row["unaudited"]}


def wrong(audit):
    return {row["operator"] for row in audit.rows() if max(row["worst"], row["typical"]) > 1}
