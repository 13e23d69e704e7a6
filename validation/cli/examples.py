"""The examples at the end of each command's `--help`."""

import typer
from typer.main import get_command_name

# By command: what follows its name in each example.
EXAMPLES: dict[str, tuple[str, ...]] = {
    "demo": ("demo", "demo --python env/bin/python --device cuda"),
    "init": (
        "lab --python env/bin/python --model sentiment --data reviews.csv",
        "lab --python env/bin/python --model model.py:load --data images",
        "lab --python env/bin/python --command 'python predict.py {input} {output}' --data held-out.xlsx",
        "lab --model sentiment --data reviews.csv --encoding cp1250",
        "lab --slurm 'partition=gpu gpus=8'",
    ),
    "inventory": ("gpu 'package.nvidia-*'", "--save before.json", "--diff before.json"),
    "check": ("iq", "oq --only 'OQ-1*' --device cuda:0", "my-pq.yaml --launcher 'ssh gpu-01'"),
    "reference": ("--reason 'Retrained on the data of March.'", "protocols/language.yaml OQ-01"),
    "pending": ("", "--request request.zip"),
    "sign": ("--pending --as Engineer", "OQ-001 --reject 'The limits are too wide.' --as QA"),
    "perform": ("", "PQ-05/1 --observed 'The alarm sounded.' --result pass --as Engineer"),
    "run": ("--as Engineer", "OQ-001 --as Automation --passphrase-file ~/secret.txt"),
    "serve": ("", "--request request.zip", "--export site"),
    "study shapes": ("trace.json --cover 0.9",),
    "study show": ("STUDY-001",),
    "study award": ("STUDY-001 --as Engineer",),
    "study workbook": ("STUDY-001 costs.xlsx",),
    "study adopt": ("STUDY-001 ../lab",),
    "collect": ("--as Engineer", "--cancel --as Engineer"),
    "summarise": ("--conclusion 'Fit for its intended use.' --as Engineer",),
    "status": ("", "--at 2026-03-02", "--hostlist"),
    "impact": ("", "--set package.numpy=2.3.5"),
    "change": ("--set package.numpy=2.3.5 --reason 'Security fix' --as Engineer",),
    "requalify": (
        "--reason 'Nightly update' --as Engineer",
        "--conclusion 'The results are unchanged.' --as Engineer",
    ),
    "deviation": ("", "DEV-0007 --cause 'Old driver' --impact 'Not in use' --action 'Updated' --as Engineer"),
    "monitor": ("--as Automation --passphrase-file ~/secret.txt",),
    "gate": ("--out gate",),
    "replay": ("RUN-0002 --python other/bin/python",),
    "review": ("--conclusion 'It remains fit for use.' --as Engineer",),
    "retire": ("--reason 'Replaced' --retention 'Ten years, in the archive' --as Engineer",),
    "plan": ("--rate 0.1 --width 0.05", "--margin 0.02 --flips 0.01 --available 300"),
    "splits": ("after.csv --count 18 --cluster batch --out splits.csv",),
    "predict": ("protocols/rates.yaml R-01 --out before.csv",),
    "error-rates": ("after.csv --by camera,label --cluster batch", "from-excel.csv --encoding cp1252"),
    "compare": ("before.csv after.csv --margin 0.02 --class-margin crack=0.01",),
    "fleet": ("after.csv --by unit,camera --out fleet.xlsx",),
    "tables": ("RUN-0003 --out run.xlsx", "my-pq.yaml"),
    "history": ("", "latency-p99 --test PQ-01 --plot charts"),
    "queries": ("RUN-0003 PQ-01 queries.csv",),
    "verify": ("", "inspection.zip --trust root.pem", "report.docx"),
    "log": ("--who QA --since 2026-01-01", "--out trail.csv"),
    "export": ("inspection.zip",),
    "pdf": ("SUM-main --out copies --as QA",),
    "request": ("request.zip",),
    "record-approval": (
        "OQ-001 --approver QA --date 2026-03-02 --system paper --reference F-12 --signed-copy scan.pdf",
    ),
    "note": ("pq --conclusion 'A first look at the new card.' --as Engineer",),
    "audit-trail": ("--as Engineer",),
    "retrieve": ("'SUM-main v1' --out copies",),
    "reissue": ("SUM-main --reason 'New template' --as Engineer",),
    "policy": ("", "policy.yaml --reason 'Add a reviewer' --as Engineer"),
    "withdraw": ("PQ-002 --reason 'The model is retired.' --as Engineer",),
    "acknowledge": ("3f2a9c1b7d4e6a05 --comment 'The clock was an hour slow.' --as QA",),
    "timestamp": ("--as Engineer",),
    "root": ("> root.pem",),
    "schemas": (".schemas",),
    "self-test": ("", "--as Engineer"),
    "import": ("reply.zip",),
    "people enrol": ("Engineer", "QA --role qa", "QA --role qa --pkcs12 key.p12"),
    "people list": ("",),
    "people roles": ("Reviewer --role reviewer --role qa --reason 'Deputy for QA' --as Engineer",),
    "people rotate": ("--as QA",),
    "people passphrase": ("--as QA",),
    "people revoke": ("Reviewer --reason 'Left the site' --as Engineer",),
    "templates copy": ("", "report"),
    "templates check": ("",),
}


def add_to(app: typer.Typer, group: str = "") -> None:
    """Call it once every command is registered."""
    for command in app.registered_commands:
        assert command.callback
        name = group + (command.name or get_command_name(command.callback.__name__))
        if lines := [f"  qualify {name} {rest}".rstrip() for rest in EXAMPLES.get(name, ())]:
            command.epilog = "\n".join(["\b", "Examples:", *lines])  # \b keeps the lines as they are
    for inner in app.registered_groups:
        assert inner.typer_instance
        add_to(inner.typer_instance, f"{group}{inner.name} ")
