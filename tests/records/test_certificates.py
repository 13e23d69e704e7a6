"""What a certificate is good for, as OpenSSL sees it, and which chains are taken into the records."""

import asyncio
import datetime
import ipaddress
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.x509.oid import ExtendedKeyUsageOID as Purpose

from tests.judgement.book import Book, founding, refused
from tests.support import pki
from tests.support.lab import ENGINEER, QA, actor, private_key
from validation.ledger import certificates
from validation.ledger.state import RECOVERY
from validation.workflow.signing.sign_items import add_signature

CA = x509.BasicConstraints(True, None)
DOCUMENTS = "1.3.6.1.5.5.7.3.36"


def named(name):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def made(name, above, *extensions, days=30):
    """A chain with one more certificate, which is not made by this tool."""
    now = datetime.datetime.now(datetime.UTC)
    issuer = certificates.decode(above[0]).subject if above else named(name)
    key = private_key(name if not above else issuer.rfc4514_string().removeprefix("CN="))
    builder = x509.CertificateBuilder(
        issuer,
        named(name),
        private_key(name).public_key(),
        x509.random_serial_number(),
        now - datetime.timedelta(days=100),
        now + datetime.timedelta(days=days),
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return certificates.encode(builder.sign(key, hashes.SHA256())), *above


def issued(name, above=(), *, authority=True):
    by = certificates.common_name(certificates.decode(above[0])) if above else name
    public, issuer = actor(name).key.public, above[0] if above else None
    return certificates.issue(name, public, issuer, actor(by).key.sign, authority=authority), *above


def openssl(folder, chain, *options):
    (folder / "root.pem").write_text(certificates.pem(chain[-1]))
    (folder / "chain.pem").write_text("".join(map(certificates.pem, chain[:-1])))
    words = "verify", "-CAfile", "root.pem", "-untrusted", "chain.pem", *options, "chain.pem"
    done = subprocess.run(["openssl", *words], cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


def authorise(book, name, *roles, by=ENGINEER, key=None, **stated):
    item = book.state.items[book.request(name, *roles, key=key, **stated).hash]
    add_signature(book.transaction, actor(by), item, "authorised")
    return book.view.person(name).chain


def founded(chain):
    book = Book()
    book.add(founding(root=chain[-1], recovery=chain[-1], chain=chain))
    return book


@pytest.fixture(scope="module")
def administrator():
    return issued(ENGINEER, issued(RECOVERY))


@pytest.mark.needs("openssl")
def test_a_persons_certificate_is_sound_and_has_no_other_purpose(administrator, tmp_path):
    chain = issued("j.smith", administrator, authority=False)
    assert "chain.pem: OK" in openssl(tmp_path, chain, "-x509_strict")
    for purpose in ("sslserver", "sslclient", "smimesign", "smimeencrypt", "timestampsign"):
        assert "certificate purpose" in openssl(tmp_path, chain, "-purpose", purpose)
    for link in map(certificates.decode, chain):
        stated = {
            use.dotted_string for use in link.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value
        }
        assert stated == {DOCUMENTS, "1.3.6.1.4.1.311.10.3.12", "1.2.840.113583.1.1.5"}


@pytest.mark.needs("openssl")
@pytest.mark.parametrize(
    "address",
    [
        x509.DNSName("intranet.example.org"),
        x509.IPAddress(ipaddress.ip_address("192.0.2.1")),
        x509.IPAddress(ipaddress.ip_address("2001:db8::1")),
        x509.RFC822Name("qa@example.org"),
        x509.UniformResourceIdentifier("https://example.org/"),
    ],
)
def test_an_installed_root_vouches_for_no_address(administrator, tmp_path, address):
    web = x509.SubjectAlternativeName([address]), x509.ExtendedKeyUsage([Purpose.SERVER_AUTH])
    unlimited = made(RECOVERY, (), CA)
    assert "chain.pem: OK" in openssl(tmp_path, made(QA, unlimited, *web), "-purpose", "sslserver")
    # Also where an earlier release certified the administrator, or made the root.
    for above in (
        administrator,
        administrator[1:],
        made(ENGINEER, administrator[1:], CA),
        issued(ENGINEER, unlimited),
    ):
        assert "subtree violation" in openssl(tmp_path, made(QA, above, *web))
        assert "certificate purpose" in openssl(tmp_path, made(QA, above, *web), "-purpose", "sslserver")


@pytest.mark.needs("openssl")
def test_administrators_succeed_each_other_until_the_root_must_sign(monkeypatch, tmp_path):
    monkeypatch.setattr(certificates, "GENERATIONS", 2)
    book = founded(issued(ENGINEER, issued(RECOVERY)))
    authorise(book, "Second", "administrator")
    assert "chain.pem: OK" in openssl(tmp_path, authorise(book, QA, "engineer", by="Second"))
    with refused("no further administrator below it.*recovery key"):
        authorise(book, "Third", "administrator", by="Second")
    assert len(authorise(book, "Third", "administrator", by=RECOVERY)) == 2
    last = book.view.person("Second").chain
    assert "path length" in openssl(tmp_path, made(QA, made("Third", last, CA)))
    # The last of a line can still take a new key.
    key = certificates.issue(
        "Second", actor("new").key.public, last[0], actor("Second").key.sign, authority=True
    )
    below = certificates.issue(QA, actor(QA).key.public, key, actor("new").key.sign, authority=False)
    assert "chain.pem: OK" in openssl(tmp_path, certificates.validated((below, key, *last)))


def test_an_administrator_still_enrols_people_when_a_predecessors_certificate_has_expired():
    book = founded(made(ENGINEER, made("Second", made(RECOVERY, (), CA), CA, days=-1), CA))
    assert len(authorise(book, QA, "qa")) == 4


def test_a_chain_is_checked_inside_an_event_loop_too(administrator):
    async def notebook():
        return certificates.validated(administrator)

    with ThreadPoolExecutor(1) as pool:  # the browser's tests keep a loop running in this thread
        assert pool.submit(asyncio.run, notebook()).result() == administrator


def usage(**stated):
    flags = ("digital_signature", "content_commitment", "key_encipherment", "data_encipherment")
    flags += ("key_agreement", "key_cert_sign", "crl_sign", "encipher_only", "decipher_only")
    return x509.KeyUsage(**dict.fromkeys(flags, False) | stated)


WEB = x509.ExtendedKeyUsage([Purpose.SERVER_AUTH])
ELSEWHERE = x509.NameConstraints([x509.DirectoryName(named("Second"))], None)
POLICY = x509.CertificatePolicies([x509.PolicyInformation(x509.ObjectIdentifier("2.5.29.32.0"), None)])
LISTS = x509.CRLDistributionPoints(
    [x509.DistributionPoint([x509.UniformResourceIdentifier("http://pki.invalid/")], None, None, None)]
)


@pytest.mark.needs("openssl")
def test_a_root_that_signed_itself_with_sha_1_will_do(tmp_path):
    key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "ca.key"
    pki.openssl("req", "-x509", *key, "-sha1", "-subj", "/CN=Old", "-out", "ca.pem", cwd=tmp_path)
    pki.person(tmp_path, "own")
    chain = [certificates.read_certificates(tmp_path / name)[0] for name in ("own.pem", "ca.pem")]
    assert certificates.validated(tuple(map(certificates.encode, chain)))


def site(root=(CA,), between=(CA,), own=(), days=30):
    """The founder's chain and a newcomer's."""
    top = made(RECOVERY, (), *root)
    return made(ENGINEER, top), made(QA, made("Second", top, *between), *own, days=days)


@pytest.mark.parametrize(
    ("stated", "reason"),
    [
        ({"root": [x509.BasicConstraints(True, 0)]}, "maximum path length"),
        ({"root": [CA, ELSEWHERE]}, "permitted namespace"),
        ({"between": [CA, ELSEWHERE]}, "permitted namespace"),
        ({"between": [CA, usage(digital_signature=True)]}, "not allowed to sign certificates"),
        ({"between": [CA, WEB]}, "purposes of .*Second"),
        ({"own": [WEB]}, "purposes of .*Test QA"),
        ({"own": [usage(key_encipherment=True)]}, "key usage"),
        ({"days": -1}, "expired"),
    ],
)
def test_a_sites_unfit_chain_is_refused_but_one_that_was_recorded_stands(stated, reason):
    founder, chain = site(**stated)
    book = founded(founder)
    request = book.request(QA, "qa", chain=chain)
    with refused(f"Test QA cannot sign documents.*{reason}"):
        add_signature(book.transaction, actor(ENGINEER), book.state.items[request.hash], "authorised")
    book.sign(request, "authorised", ENGINEER, chain=chain)  # as the first release would have
    assert book.view.person(QA).chain == chain


@pytest.mark.parametrize(
    "stated",
    [
        {},
        {"root": [x509.BasicConstraints(True, 1), POLICY]},
        {"own": [LISTS, usage(content_commitment=True)]},
        {"own": [x509.ExtendedKeyUsage([Purpose.CLIENT_AUTH, Purpose.EMAIL_PROTECTION])]},
        {"own": [x509.ExtendedKeyUsage([x509.ObjectIdentifier(DOCUMENTS)])]},
    ],
)
def test_a_sites_sound_chain_is_taken(stated):
    founder, chain = site(**stated)
    assert authorise(founded(founder), QA, "qa", chain=chain) == chain
