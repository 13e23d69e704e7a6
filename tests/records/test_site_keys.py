"""A site's own keys, tokens and time authority, through the command."""

import subprocess

import pytest

from tests.records.test_signing import adopt
from tests.support import pki
from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, actor
from validation.records.events import PassphraseChanged, TimeStamped
from validation.workflow import people

pytestmark = pytest.mark.needs("openssl")
SOFTHSM = "/usr/lib/softhsm/libsofthsm2.so"


def secret(folder, text):
    (folder / text).write_text(text)
    return "--passphrase-file", folder / text


def pkcs12(folder, name, issuer="ca"):
    pki.person(folder, name, issuer)
    words = "-in", f"{name}.pem", "-inkey", f"{name}.key", "-certfile", f"{issuer}.pem", "-out", f"{name}.p12"
    pki.openssl("pkcs12", "-export", *words, "-passout", "pass:site-secret", cwd=folder)
    return "--pkcs12", folder / f"{name}.p12", *secret(folder, "site-secret")


def test_a_sites_pki_is_the_root_and_no_other_is_accepted(at, tmp_path):
    lab, own = at("drafted"), secret(tmp_path, "site-secret")
    pki.authority(tmp_path)
    pki.authority(tmp_path, "other")
    qualify("-C", lab.root, "people", "enrol", ENGINEER, *pkcs12(tmp_path, ENGINEER), expect=0)
    enrol = "-C", lab.root, "people", "enrol", QA, "--role", "qa"
    assert "root" in qualify(*enrol, *pkcs12(tmp_path, QA, "other"), expect=2).err
    qualify(*enrol, *pkcs12(tmp_path, QA), expect=0)
    for name in (ENGINEER, QA):
        qualify("-C", lab.root, "sign", "--pending", "--as", name, *own, expect=0)
    [document] = lab.files("documents/*")
    assert qualify("verify", document, "--trust", tmp_path / "ca.pem", "--json").json["valid"]
    assert lab.verify(trust=str(tmp_path / "other.pem")).problems[0].kind == "foreign"


@pytest.mark.needs("softhsm2-util")
def test_a_key_on_a_token_signs_and_a_wrong_pin_is_logged(at, tmp_path, monkeypatch):
    lab = at("founded")
    (tmp_path / "tokens").mkdir()
    (tmp_path / "hsm.conf").write_text(f"directories.tokendir = {tmp_path}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(tmp_path / "hsm.conf"))
    pki.openssl("genpkey", "-algorithm", "RSA", "-out", "key.pem", cwd=tmp_path)
    for words in (
        "--init-token --free --label card --so-pin 000000 --pin 123456",
        "--import key.pem --token card --label signing --id 01 --pin 123456",
    ):
        subprocess.run(["softhsm2-util", *words.split()], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "key.pem").unlink()
    token, pin = ("--pkcs11", SOFTHSM, "--token", "card"), secret(tmp_path, "123456")
    qualify("-C", lab.root, "people", "enrol", QA, "--role", "qa", *token, *pin, expect=0)
    lab.sign(ENGINEER)
    sign = "-C", lab.root, "sign", "--pending", "--as", QA
    assert "PIN is wrong" in qualify(*sign, *secret(tmp_path, "654321"), expect=2).err
    qualify(*sign, *pin, expect=0)
    assert lab.view.approved("IQ-001")
    assert lab.findings() == set()
    assert [node.event.what for node in lab.view.state.graph.nodes if node.event.type == "noticed"] == [
        "failed_signing"
    ]


@pytest.mark.needs("soffice", "pdfsig")
def test_time_stamps_and_a_pdf_copy(at, tmp_path):
    lab = at("authored")
    pki.authority(tmp_path)
    with pki.time_authority(tmp_path) as url:
        adopt(lab, time_authority={"url": url, "root": (tmp_path / "ca.pem").read_text()})
        lab.sign(QA)
        qualify("-C", lab.root, "pdf", "IQ-001", "--out", tmp_path / "pdf", *lab.credentials(QA), expect=0)
    stamp = lab.view.state.graph.nodes[-1]
    token = lab.workspace.records().evidence(stamp, "token")
    (tmp_path / "token").write_bytes(token)
    checked = "-digest", stamp.event.entry, "-in", "token", "-token_in", "-CAfile", "ca.pem"
    assert b"OK" in pki.openssl("ts", "-verify", *checked, cwd=tmp_path)
    said = subprocess.run(["pdfsig", *(tmp_path / "pdf").iterdir()], capture_output=True, text=True).stdout
    assert "Signature is Valid" in said
    assert "Total document signed" in said

    people.record(lab.workspace, actor(ENGINEER), PassphraseChanged())  # the authority is down
    assert "No valid time stamp" in lab.warnings.said[-1]
    assert lab.findings() == set()
    lab.append(ENGINEER, TimeStamped(entry=lab.view.state.graph.nodes[-1].hash), {"evidence/token": token})
    assert "is for another entry" in lab.problems()
