"""A reader of the page without a browser, the real command as a server, and records to look at."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass

from lxml import html
from werkzeug.serving import make_server
from werkzeug.test import Client

from tests.change.support import CALC
from tests.support.command import COMMAND
from tests.support.environments import install
from tests.support.lab import ENGINEER, PASSPHRASE, actor
from validation.ledger.documents.lifecycle import LifecycleDocument
from validation.schema.base import canonical
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.web.app import create_app
from validation.web.guard import Guard
from validation.web.server_state import ServerState
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record

TOKEN = "token-of-the-test"
MANUAL = """\
  - id: PQ-2
    verifies: URS-03
    type: manual
    steps: [{do: Pull the cable, expect: An alarm sounds, attachment: true}]
"""


@dataclass
class Seen:
    reader: "Reader"
    response: object

    @property
    def status(self):
        return self.response.status_code

    @property
    def tree(self):
        return html.fromstring(self.response.text)

    @property
    def text(self):
        return " ".join(" ".join(self.tree.find(".//main").itertext()).split())

    @property
    def alert(self):
        return " ".join(self.tree.xpath("string(//*[@role='alert'])").split())

    def rows(self, heading):
        """Of the first table after a heading."""
        path = (
            "(//*[self::h1 or self::h2 or self::h3][starts-with(., $start)])[1]/following::table[1]//tr[td]"
        )
        return [
            [" ".join(" ".join(cell.itertext()).split()) for cell in row]
            for row in self.tree.xpath(path, start=heading)
        ]

    def click(self, words):
        return self.reader.get(self.tree.xpath("//a[starts-with(., $words)]/@href", words=words)[0])

    def send(self, **fields):
        form = self.tree.xpath("//form[@method='post']")[-1]
        hidden = {field.name: field.value for field in form.xpath(".//input[@type='hidden']")}
        return Seen(
            self.reader, self.reader.client.post(form.action, data=hidden | fields, follow_redirects=True)
        )

    def sign(self, name, meaning="approved", **fields):
        return self.send(**{"name": name, "passphrase": PASSPHRASE, "meaning": meaning} | fields)


class Reader:
    def __init__(self, source, **options):
        self.state = ServerState(source, **options)
        self.client = Client(Guard(create_app(self.state), TOKEN))

    def get(self, address="/", **options):
        address = address if address.startswith(f"/{TOKEN}") else f"/{TOKEN}{address}"
        return Seen(self, self.client.get(address, follow_redirects=True, **options))

    def document(self, name):
        return self.get("/documents", query_string={"q": name}).click(f"{name} v")

    def everything(self):
        """Each page that links lead to from home, by its address."""
        found, due = {}, [f"/{TOKEN}/"]
        while due:
            if (address := due.pop().partition("#")[0]) and address not in found:
                seen = found[address] = self.get(address)
                due += seen.tree.xpath("//a/@href") if seen.response.mimetype == "text/html" else []
        return found


@contextmanager
def serving(*words, cwd=None, env=None, command=COMMAND):
    """Yields the address that the command printed."""
    env = os.environ | {name: str(value) for name, value in (env or {}).items()}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, *map(str, words)], cwd=cwd, env=env, text=True, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield address
        finally:
            server.terminate()
        errors = server.stderr.read()
    assert "Traceback" not in errors, errors
    assert server.returncode == 0


@contextmanager
def served_here(source):
    """As `serving`, from a thread of this process, which saves starting another."""
    server = make_server("127.0.0.1", 0, Guard(create_app(ServerState(source)), TOKEN), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}/{TOKEN}/"
    finally:
        server.shutdown()


def links_in(tree):
    """The files that an exported page leads to."""
    return {link.partition("#")[0] for link in tree.xpath("//a/@href | //script/@src")} - {""}


def updated(site, **stated):
    """An update that nobody approved. Its assessment, and the IQ's new pin, await QA."""
    install(site.python, "calc", "1.11", CALC)
    site.requalify(**stated)
    site.sign(ENGINEER)


def with_manual_step(site):
    with (site.root / "protocols/pq.yaml").open("a") as file:
        file.write(MANUAL)
    site.sign_all()


def written(site, name, text="Text"):
    record = DocumentContent(
        "A title", text, "Headline", "Detail", [Section("Part", [text], [Table("", ["A"], [[text]])])]
    )
    workspace = site.workspace
    with signed_transaction(workspace, actor(ENGINEER)) as transaction:
        return write_record(
            workspace, transaction, actor(ENGINEER), name, record, "Asked", LifecycleDocument(content=record)
        )


def fleet(site, nodes):
    """Each node but the last has the runs of `main`, recorded under its own name."""
    names = [f"n{number:04}" for number in range(nodes)]
    site.edit(
        "system.yaml", "targets:\n", f"targets:\n  rack: {{device: cpu, hosts: [{', '.join(names)}]}}\n"
    )
    with site.workspace.writing() as transaction:
        records, runs = transaction.records, transaction.view.state.all_runs()[:3]
        for count, (name, run) in enumerate(((name, run) for name in names[:-1] for run in runs), 100):
            event = run.event.model_copy(update={"target": f"rack/{name}", "number": count})
            start, [ending] = transaction.append(actor(ENGINEER), event), run.endings
            roles = [subject for subject in ending.entry.subjects if subject != "root"]
            files = {subject: records.evidence(ending.entry, subject.partition("/")[2]) for subject in roles}
            inventory = json.loads(files["evidence/inventory"])
            inventory["facts"]["host.name"]["value"] = name
            files["evidence/inventory"] = canonical(inventory)
            end = ending.event.model_copy(update={"run": start.hash, "node": name})
            transaction.append(actor(ENGINEER), end, files)
