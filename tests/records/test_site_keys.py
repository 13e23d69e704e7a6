"""A site's own keys, tokens and time authority, through the command."""

import re
import socket
import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pkcs11
import pytest

from tests.documents.examples import unzipped, zipped
from tests.records.test_signing import adopt
from tests.support import pki
from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, actor
from validation.ledger import certificates, timestamps
from validation.ledger.events import PassphraseChanged, TimeStamped
from validation.ooxml.office_signature import SIGNATURE
from validation.ooxml.sealing import unseal
from validation.schema.errors import InputError, RefusedError
from validation.storage import keys
from validation.verifier.verify import verify
from validation.workflow.signing import people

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


def test_a_certificate_for_the_web_founds_nothing(at, tmp_path):
    pki.authority(tmp_path)
    pki.certify(tmp_path, "web", "basicConstraints=CA:FALSE", "extendedKeyUsage=serverAuth")
    words = "-in", "web.pem", "-inkey", "web.key", "-out", "web.p12", "-passout", "pass:secret"
    pki.openssl("pkcs12", "-export", *words, cwd=tmp_path)
    site = keys.Pkcs12Key(path=tmp_path / "web.p12", issuers=tmp_path / "ca.pem")
    with pytest.raises(RefusedError, match="web cannot sign documents"):
        people.new_key(at("drafted").workspace, "secret", site)


@pytest.fixture
def card(tmp_path, monkeypatch):
    """An empty token whose PIN is 123456."""
    (tmp_path / "tokens").mkdir()
    (tmp_path / "hsm.conf").write_text(f"directories.tokendir = {tmp_path}/tokens\n")
    monkeypatch.setenv("SOFTHSM2_CONF", str(tmp_path / "hsm.conf"))
    softhsm("--init-token --free --label card --so-pin 000000 --pin 123456", tmp_path)
    yield keys.TokenKey(module=SOFTHSM, token="card")
    pkcs11.unload(SOFTHSM)


def softhsm(words, folder):
    subprocess.run(["softhsm2-util", *words.split()], cwd=folder, check=True, capture_output=True)


@pytest.mark.needs("softhsm2-util")
@pytest.mark.parametrize("as_piv", [False, True])
def test_a_token_signs_again_and_again_and_each_time_only_with_its_pin(card, as_piv):
    with pkcs11.lib(SOFTHSM).get_token(token_label="card").open(rw=True, user_pin="123456") as session:
        always = {pkcs11.Attribute.ALWAYS_AUTHENTICATE: as_piv}
        session.generate_keypair(pkcs11.KeyType.RSA, 2048, store=True, private_template=always)

    def signs(data):
        key = card.unlock("123456")
        with pytest.raises(keys.WrongPassphraseError):
            card.unlock("654321")
        return [certificates.verifies(key.public, key.sign(part), part) for part in (data, data * 2)]

    with ThreadPoolExecutor(3) as page:
        assert list(page.map(signs, [b"a", b"b", b"c"])) == [[True, True]] * 3


@pytest.mark.needs("softhsm2-util")
def test_a_token_that_is_plugged_in_late_is_found(card, tmp_path):
    late = card.model_copy(update={"token": "late"})
    with pytest.raises(InputError, match="Plug the token in"):
        late.unlock("123456")
    softhsm("--init-token --free --label late --so-pin 000000 --pin 123456", tmp_path)
    pki.openssl("genpkey", "-algorithm", "RSA", "-out", "key.pem", cwd=tmp_path)
    softhsm("--import key.pem --token late --label signing --id 01 --pin 123456", tmp_path)
    assert late.unlock("123456").sign(b"a")


@pytest.mark.needs("softhsm2-util")
def test_a_key_on_a_token_signs_and_a_wrong_pin_is_logged(at, tmp_path, card):
    lab = at("founded")
    pki.openssl("genpkey", "-algorithm", "RSA", "-out", "key.pem", cwd=tmp_path)
    softhsm("--import key.pem --token card --label signing --id 01 --pin 123456", tmp_path)
    (tmp_path / "key.pem").unlink()
    token, pin = ("--pkcs11", SOFTHSM, "--token", "card"), secret(tmp_path, "123456")
    qualify("-C", lab.root, "people", "enrol", QA, "--role", "qa", *token, *pin, expect=0)
    lab.sign(ENGINEER)
    sign = "-C", lab.root, "sign", "--pending", "--as", QA
    assert "PIN is wrong" in qualify(*sign, *secret(tmp_path, "654321"), expect=2).err
    qualify(*sign, *pin, expect=0)
    assert lab.view.approved("IQ-001")
    assert lab.findings() == set()
    assert [entry.event.what for entry in lab.view.state.graph.entries if entry.event.type == "noticed"] == [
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
    stamp = lab.view.state.graph.entries[-1]
    token = lab.workspace.records().evidence(stamp, "token")
    (tmp_path / "token").write_bytes(token)
    checked = "-digest", stamp.event.entry, "-in", "token", "-token_in", "-CAfile", "ca.pem"
    assert b"OK" in pki.openssl("ts", "-verify", *checked, cwd=tmp_path)
    said = subprocess.run(["pdfsig", *(tmp_path / "pdf").iterdir()], capture_output=True, text=True).stdout
    assert "Signature is Valid" in said
    assert "Total document signed" in said

    [document] = lab.files("documents/*")
    assert verify(document).valid
    parts, own = unzipped(document.read_bytes()), unseal(document.read_bytes()).stamp.token
    parts[SIGNATURE] = parts[SIGNATURE].replace(b64encode(own), b64encode(token))
    (tmp_path / "other.docx").write_bytes(zipped(parts))
    assert "for another entry or signature" in verify(tmp_path / "other.docx").problems[0].message

    people.record(lab.workspace, actor(ENGINEER), PassphraseChanged())  # the authority is down
    assert "No valid time stamp" in lab.warnings.said[-1]
    assert lab.findings() == set()
    lab.append(ENGINEER, TimeStamped(entry=lab.view.state.graph.entries[-1].hash), {"evidence/token": token})
    assert "is for another entry" in lab.problems()


def test_a_silent_time_authority_is_waited_for_once_and_the_documents_stand(at, monkeypatch):
    lab = at("executed")
    monkeypatch.setattr(timestamps, "TIMEOUT_S", 0.3)
    monkeypatch.setattr(timestamps, "_silent_until", {})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        adopt(lab, time_authority={"url": f"http://127.0.0.1:{silent.getsockname()[1]}/", "root": "none"})
        silent.accept()[0].close()
        timestamps._silent_until.clear()
        files = [lab.root / "records" / made.file for made in lab.sign(QA)]
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert (
        len(re.findall("Word file of .* has no time stamp", "\n".join(lab.warnings.said))) == len(files) > 1
    )
    assert all(verify(file).valid for file in files)
