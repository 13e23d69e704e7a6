import base64
import dataclasses
import hashlib
import re
import struct
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding
from cryptography.hazmat.primitives.serialization import Encoding
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tests.documents import examples
from tests.documents.examples import APPROVED, AUTHORED, AWAITING, COMPLETE, TIME, signer, unzipped, zipped
from tests.support import dotnet, office, pki
from validation.documents.render.word import report_document
from validation.ledger import timestamps
from validation.ledger.policy import TimeAuthority
from validation.ooxml import signature_block as blocks
from validation.ooxml.sealing import content_digest, seal, unseal
from validation.ooxml.signature_block import PrintedSignature, SignatureBlock
from validation.schema.errors import DamagedError

BODY, TYPES, PROOF = "word/document.xml", "[Content_Types].xml", "customXml/item2.xml"
SIGNATURE, RELATIONSHIPS = "_xmlsignatures/sig1.xml", "word/_rels/document.xml.rels"
START = b'<w:bookmarkStart w:id="900000" w:name="QualifySignatures"/>'
END = b'<w:bookmarkEnd w:id="900000"/>'
ENTRIES = b'{"entries": ["<&>"]}\r\n'


@pytest.fixture(scope="module")
def draft():
    return report_document(examples.control(), examples.troubled_run()).docx


def sign(docx, block=COMPLETE, name="Demo QA"):
    return seal(docx, block, ENTRIES, signer(name), TIME, "approved")


@pytest.fixture(scope="module")
def signed(draft):
    return sign(draft)


@pytest.fixture(scope="module")
def stamped(draft, tmp_path_factory):
    """With the folder of its time authority."""
    folder = tmp_path_factory.mktemp("authority")
    pki.authority(folder)
    with pki.time_authority(folder) as url:
        stamp = partial(timestamps.request, TimeAuthority(url=url, root=(folder / "ca.pem").read_text()))
        return seal(
            draft, COMPLETE, b"", dataclasses.replace(signer(), stamp=stamp), TIME, "approved"
        ), folder


def under(*groups):
    """A signer whose issuer's name has these parts, each a mapping of OIDs to values."""
    name = x509.Name(
        x509.RelativeDistinguishedName(
            x509.NameAttribute(x509.ObjectIdentifier(oid), value) for oid, value in group.items()
        )
        for group in groups
    )
    own, key = signer().chain[0], examples.key("Demo QA")
    dates = own.not_valid_before_utc, own.not_valid_after_utc
    builder = x509.CertificateBuilder(name, own.subject, key.public_key(), 1, *dates)
    return dataclasses.replace(signer(), chain=(builder.sign(key, hashes.SHA256()),))


def canonical(element):
    return etree.tostring(etree.fromstring(etree.tostring(element)), method="c14n")


def edited(docx, name, old, new):
    parts = unzipped(docx)
    assert old in parts[name]
    return zipped(parts | {name: parts[name].replace(old, new, 1)})


def refused(docx, message):
    with pytest.raises(DamagedError, match=re.escape(message)):
        unseal(docx)


def test_a_seal_gives_back_what_was_sealed(signed):
    found = unseal(signed)
    assert (found.proof, found.time, found.meaning) == (ENTRIES, TIME, "approved")
    assert found.certificate == signer().chain[0]
    assert found.shows(COMPLETE)


def test_a_meaning_reads_back_exactly(draft):
    meaning = " approved externally, recorded by Q\xadA <&>\r\n"
    assert unseal(seal(draft, COMPLETE, b"", signer(), TIME, meaning)).meaning == meaning


def test_the_block_prints_status_names_meanings_times_and_what_is_outstanding(draft):
    docx = sign(draft, SignatureBlock("Awaiting signature", (AUTHORED, APPROVED), ("reviewed",)))
    assert "Document status: Awaiting signature" in examples.paragraphs(docx)
    rows = examples.rows(docx)
    assert ["Authored", "Demo Engineer", "2026-01-31 09:30:00 UTC", AUTHORED.entry[:16]] in rows
    assert ["Approved", "Demo QA Checked in full", "2026-02-01 10:00:00 UTC", APPROVED.entry[:16]] in rows
    assert ["Reviewed", "Not yet signed", "", ""] in rows


@pytest.mark.parametrize(
    "other",
    [
        dataclasses.replace(COMPLETE, status="Rejected"),
        dataclasses.replace(COMPLETE, outstanding=("reviewed",)),
        dataclasses.replace(COMPLETE, signatures=(APPROVED,)),
        dataclasses.replace(COMPLETE, signatures=(APPROVED, AUTHORED)),
        *(
            SignatureBlock("Approved", (AUTHORED, dataclasses.replace(APPROVED, **{field.name: "other"})))
            for field in dataclasses.fields(PrintedSignature)
        ),
    ],
)
def test_a_seal_shows_no_other_block(signed, other):
    assert not unseal(signed).shows(other)


def test_signing_again_changes_no_content_and_leaves_one_signature(draft, signed):
    first = sign(draft, AWAITING, "Demo Engineer")
    copy = seal(first, AWAITING, b"", None, "", "")
    assert sign(first) == sign(copy) == signed
    assert {content_digest(docx) for docx in (draft, first, copy, signed)} == {unseal(signed).content}
    refused(copy, "no Office signature")
    assert b"_xmlsignatures" not in b"".join(unzipped(copy).values())


@pytest.mark.needs("unzip", "perl", "sha256sum")
def test_the_documented_recipe_gives_the_content_digest(signed, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/documents.md").read_text()
    recipe = re.search(r"```sh\n(unzip .*?)```", manual, re.DOTALL)[1]
    (tmp_path / "report.docx").write_bytes(signed)
    done = subprocess.run(["sh", "-ec", recipe], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split()[0] == content_digest(signed)


def test_a_document_in_format_1_still_verifies():
    found = unseal(Path(__file__).with_name("format-1.docx").read_bytes())
    assert found.content == "933d28eda7fdd1778a8ce5d5a6e999b9e478bfc3003097fff0cca567fe0186b6"
    awkward = PrintedSignature("Zoë <QA> & 李", "reviewed", TIME, "0" * 64, "one\ntwo\tthree\x07\u202e")
    assert found.shows(SignatureBlock("Awaiting signature", (AUTHORED, awkward), ("approved",)))


def test_the_signature_holds_under_an_independent_canonicalisation(signed):
    root = examples.tree(signed, SIGNATURE)
    value = base64.b64decode(root.findtext("{*}SignatureValue"))
    signer().chain[0].public_key().verify(value, canonical(root[0]), padding.PKCS1v15(), hashes.SHA256())
    stated = {item.get("URI"): item.findtext("{*}DigestValue") for item in root[0].iter("{*}Reference")}
    assert stated.keys() == {"#idPackageObject", "#idOfficeObject", "#idSignedProperties"}
    for uri, digest in stated.items():
        (element,) = root.xpath("//*[@Id=$id]", id=uri[1:])
        assert hashlib.sha256(canonical(element)).digest() == base64.b64decode(digest)
    issuer = base64.b64decode(root.findtext(".//{*}EncapsulatedX509Certificate"))
    assert issuer == examples.root().public_bytes(Encoding.DER)


def test_the_manifests_empty_elements_are_self_closed_as_dotnet_demands(signed):
    xml = unzipped(signed)[SIGNATURE].decode()
    c14n = re.escape('<Transform Algorithm="http://www.w3.org/TR/2001/REC-xml-c14n-20010315"/>')
    reference = (
        r'<Reference URI="/[^"]+">(<Transforms><Transform Algorithm="[^"]+/RelationshipTransform">'
        rf"(<mdssi:RelationshipReference [^<>]+/>)+</Transform>{c14n}</Transforms>)?"
        r'<DigestMethod Algorithm="[^"]+"/><DigestValue>[^<]+</DigestValue></Reference>'
    )
    assert re.search(f"<Manifest>({reference})+</Manifest>", xml)
    assert "RelationshipReference" in xml


# As .NET prints them, which the slow test below asks it.
ISSUERS = {
    'SERIALNUMBER=07, CN=Issuing CA, O="Labs, Inc.", S=Bayern, C=DE': [
        {"2.5.4.6": "DE"},
        {"2.5.4.8": "Bayern"},
        {"2.5.4.10": "Labs, Inc."},
        {"2.5.4.3": "Issuing CA"},
        {"2.5.4.5": "07"},
    ],
    'OID.1.2.3.4=Süd & Co, E=ca@example.org, OU=" QA", CN="The ""A"" CA", L=L\'Aquila, DC=org': [
        {"0.9.2342.19200300.100.1.25": "org"},
        {"2.5.4.7": "L'Aquila"},
        {"2.5.4.3": 'The "A" CA'},
        {"2.5.4.11": " QA"},
        {"1.2.840.113549.1.9.1": "ca@example.org"},
        {"1.2.3.4": "Süd & Co"},
    ],
    "dnQualifier=x, I=x, G=x, Phone=x, POBox=x, PostalCode=x, Description=x, STREET=x, SN=x + T=x": [
        {"2.5.4.4": "x", "2.5.4.12": "x"},
        *({f"2.5.4.{number}": "x"} for number in (9, 13, 17, 18, 20, 42, 43, 46)),
    ],
}


@pytest.mark.parametrize("spelt", ISSUERS)
def test_the_issuer_is_spelt_as_windows_spells_it(draft, spelt):
    docx = seal(draft, COMPLETE, b"", under(*ISSUERS[spelt]), TIME, "approved")
    assert examples.tree(docx, SIGNATURE).findtext(".//{*}X509IssuerName") == spelt
    assert unseal(docx).shows(COMPLETE)


@pytest.mark.slow
@pytest.mark.needs("pwsh", "openssl")
@pytest.mark.skipif(not dotnet.ASSEMBLY, reason="needs QUALIFY_TEST_WPF")
def test_microsofts_verifier_accepts_the_signature_until_the_text_is_edited(draft, signed, stamped, tmp_path):
    examples_of_each_kind = sorted((Path(__file__).parents[2] / "records").glob("**/*.docx"))
    sound = [
        *(seal(draft, COMPLETE, b"", under(*name), TIME, "approved <&> für 李") for name in ISSUERS.values()),
        signed,
        stamped[0],
        *(sign(path.read_bytes()) for path in examples_of_each_kind),
    ]
    files = [
        *sound,
        edited(signed, BODY, b"FAIL", b"PASS"),
        edited(signed, RELATIONSHIPS, b"styles.xml", b"x"),
    ]
    for index, docx in enumerate(files):
        (tmp_path / f"{index}.docx").write_bytes(docx)
    found = dotnet.signatures(*(tmp_path / f"{index}.docx" for index in range(len(files))))
    assert [answer["result"] for answer in found] == ["Success"] * len(sound) + ["InvalidSignature"] * 2
    for docx, answer in zip(sound, found, strict=False):
        assert examples.tree(docx, SIGNATURE).findtext(".//{*}X509IssuerName") == answer["issuer"]
        content = [name for name in unzipped(docx) if not re.match(r"\[|_xmlsignatures|.*\.rels$", name)]
        assert sorted(answer["parts"]) == sorted(f"/{name}" for name in content)


@pytest.mark.needs("openssl")
def test_the_time_stamp_is_over_the_signature_value_and_cannot_be_dropped(stamped, signed):
    docx, folder = stamped
    root = examples.tree(docx, SIGNATURE)
    stamp = root.find(
        ".//{*}UnsignedSignatureProperties/{http://uri.etsi.org/01903/v1.3.2#}SignatureTimeStamp"
    )
    (folder / "token").write_bytes(base64.b64decode(stamp.findtext("{*}EncapsulatedTimeStamp")))
    (folder / "value").write_bytes(canonical(root.find("{*}SignatureValue")))
    checked = "-data", "value", "-in", "token", "-token_in", "-CAfile", "ca.pem"
    assert b"OK" in pki.openssl("ts", "-verify", *checked, cwd=folder)
    assert unseal(docx).stamp.token == (folder / "token").read_bytes()
    written = re.search(b"<xd:SignatureTimeStamp>.*</xd:SignatureTimeStamp>", unzipped(docx)[SIGNATURE])[0]
    refused(edited(docx, SIGNATURE, written, b""), "time stamp was altered")
    place = b"<xd:CertificateValues>"
    refused(edited(signed, SIGNATURE, place, written + place), "time stamp was altered")


@pytest.mark.parametrize("left_over", [(), (("[trash]/0000.dat", bytes(40)),)])
def test_what_sharepoint_adds_is_refused_and_explained(signed, left_over):
    forms = b'<FormTemplates xmlns="http://schemas.microsoft.com/sharepoint/v3/contenttype/forms"/>'
    added = "customXml/item3.xml", b"<?mso-contentType?>" + forms
    refused(zipped(unzipped(signed), added, *left_over), "The likely cause is SharePoint")
    with pytest.raises(DamagedError) as other:
        unseal(zipped(unzipped(signed), ("customXml/item3.xml", b"<a/>"), *left_over))
    assert "SharePoint" not in str(other.value)


@pytest.mark.needs("soffice", "openssl")
def test_libreoffice_accepts_the_signature_until_the_text_is_edited(draft, signed, stamped, tmp_path):
    alone = dataclasses.replace(signer(), chain=signer().chain[:1])
    files = {
        "signed": signed,
        "no-chain": seal(draft, COMPLETE, b"", alone, TIME, "approved <&> für 李"),
        "stamped": stamped[0],
        "site": seal(draft, COMPLETE, b"", under(*next(iter(ISSUERS.values()))), TIME, "approved"),
        "edited": edited(signed, BODY, b"FAIL", b"PASS"),
        "draft": draft,
    }
    for name, docx in files.items():
        (tmp_path / f"{name}.docx").write_bytes(docx)
    found = office.signatures(*(tmp_path / f"{name}.docx" for name in files))
    assert [[intact for intact, _ in signatures] for signatures in found] == [[True]] * 4 + [[False], []]
    assert "CN=Demo QA" in found[0][0][1]


def test_one_byte_altered_in_any_part_is_named(signed):
    parts = unzipped(signed)
    for name, data in parts.items():
        for altered in (data + b" ", data.replace(b">", b" >", 3) or b"x"):
            with pytest.raises(DamagedError, match=re.escape(name)):
                unseal(zipped(parts | {name: altered}))


def test_no_part_can_be_removed(signed):
    parts = unzipped(signed)
    for name in parts:
        with pytest.raises(DamagedError, match=f"{re.escape(name)}|no Office signature"):
            unseal(zipped({other: data for other, data in parts.items() if other != name}))


@pytest.mark.parametrize("name", [SIGNATURE, TYPES, "_rels/.rels"])
def test_every_stretch_of_the_loosely_signed_parts_is_covered(signed, name):
    parts = unzipped(signed)
    for position in range(0, len(parts[name]), 13):
        altered = bytearray(parts[name])
        altered[position] ^= 1
        with pytest.raises(DamagedError):
            unseal(zipped(parts | {name: bytes(altered)}, method=zipfile.ZIP_STORED))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (BODY, b"FAIL", b"PASS", "word/document.xml was altered"),
        (BODY, b"Document status: Approved", b"Document status: Rejected", "word/document.xml was altered"),
        (BODY, END, END + START + END, "second signature block"),
        (BODY, START, b"", "no signature block"),
        (BODY, b"<w:document", b'<!DOCTYPE d [<!ENTITY e "PASS">]><w:document', "entities"),
        (SIGNATURE, b"<Signature ", b'<!DOCTYPE d [<!ENTITY e "x">]><Signature ', "entities"),
        (SIGNATURE, b">approved<", b">rejected<", "its key did not sign this content"),
        (SIGNATURE, b"</Signature>", b"<Object></Object></Signature>", "sig1.xml was altered"),
        (SIGNATURE, b"<X509Certificate>MII", b"<X509Certificate>AAA", "unreadable"),
        (SIGNATURE, b"<xd:EncapsulatedX509Certificate>M", b"<xd:EncapsulatedX509Certificate>N", "chain"),
        (
            RELATIONSHIPS,
            b"</Relationships>",
            b'<Relationship Id="x" Type="t" Target="styles.xml"/></Relationships>',
            "a relationship that the signature does not cover",
        ),
        (TYPES, b"wordprocessingml.styles", b"wordprocessingml.other", "a content type that the signature"),
        (TYPES, b"<Default", b'<Default Extension="x" ContentType="a/b"/><Default', "Types].xml was altered"),
    ],
)
def test_an_edit_is_named(signed, name, old, new, message):
    refused(edited(signed, name, old, new), message)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("word/extra.xml", "does not cover the part word/extra.xml"),
        ("notes.txt", "does not cover the part notes.txt"),
        ("_xmlsignatures/sig2.xml", "more than one Office signature"),
        (BODY, "duplicate ZIP entry"),
        ("WORD/Document.xml", "duplicate ZIP entry"),
        ("../outside.xml", "not a part"),
        ("word/", "not a part"),
    ],
)
def test_an_added_entry_is_named(signed, name, message):
    refused(zipped(unzipped(signed), (name, b"<a/>")), message)


def test_a_signature_moved_to_other_content_is_refused(signed):
    other = unzipped(sign(report_document(examples.control(), examples.run()).docx))
    refused(zipped(other | {SIGNATURE: unzipped(signed)[SIGNATURE]}), "word/document.xml was altered")


def test_a_certificate_without_its_key_signs_nothing(draft):
    borrowed = dataclasses.replace(signer("Demo Engineer"), chain=signer().chain)
    refused(seal(draft, COMPLETE, b"", borrowed, TIME, "approved"), "its key did not sign")


def test_bytes_around_the_archive_are_refused(draft, signed):
    refused(b"x" + signed, "bytes before")
    refused(draft + signed, "bytes before")
    refused(signed + b"x", "bytes after")
    refused(signed[:-2] + b"\x01\x00x", "bytes after")
    refused(signed[:-30], "cut short")
    refused(b"", "not a Word document")


def test_an_entry_must_agree_with_the_directory(signed):
    refused(signed.replace(BODY.encode(), b"word/documenx.xml", 1), "inconsistent with the ZIP directory")


def test_the_same_parts_packed_again_still_verify(signed):
    assert unseal(zipped(unzipped(signed), method=zipfile.ZIP_STORED)) == unseal(signed)


@pytest.mark.parametrize(("stated", "message"), [(2**31, "too large"), (10, "inconsistent with its size")])
def test_a_zip_bomb_is_not_unpacked(signed, stated, message):
    size = 20_000_003
    bomb = zipped(unzipped(signed), ("bomb", bytes(size)))
    refused(bomb.replace(struct.pack("<L", size), struct.pack("<L", stated)), message)


@given(st.data())
def test_no_damage_changes_what_a_seal_says_or_raises_anything_else(signed, data):
    start = data.draw(st.integers(0, len(signed)) | st.integers(len(signed) - 1500, len(signed)))
    damaged = (
        signed[:start] + data.draw(st.binary(max_size=4)) + signed[start + data.draw(st.integers(0, 4)) :]
    )
    try:
        found = unseal(damaged)
    except DamagedError:
        return
    assert found == unseal(signed)
    assert unzipped(damaged) == unzipped(signed)


@given(st.text(), st.text(), st.binary())
def test_any_text_can_be_sealed(draft, name, note, proof):
    block = SignatureBlock(note, (PrintedSignature(name, note, TIME, "0" * 64, note),), (name,))
    docx = seal(draft, block, proof, signer(), TIME, note)
    assert unseal(docx).shows(block)
    assert (unseal(docx).proof, unseal(docx).content) == (proof, content_digest(draft))
    assert len(examples.tree(docx)) == 1


class TestAnEnrolledSigner:
    """Someone with a good key edits the document and signs it again."""

    def test_who_edits_or_adds_a_part_changes_the_content(self, signed):
        forgeries = (
            edited(signed, BODY, b"FAIL", b"PASS"),
            edited(signed, "word/styles.xml", b"<w:b/>", b"<w:vanish/>"),
            edited(signed, "customXml/item1.xml", b'"fail"', b'"pass"'),
            edited(signed, TYPES, b"<Default", b'<Default Extension="x" ContentType="a/b"/><Default'),
            zipped(unzipped(signed), ("word/extra.xml", b"<a/>")),
        )
        assert len({unseal(sign(docx)).content for docx in (signed, *forgeries)}) == 6

    def test_who_moves_the_block_changes_the_content(self, signed):
        parts = unzipped(signed)
        body = re.sub(START + b".*" + END, b"", parts[BODY])
        moved = zipped(parts | {BODY: body.replace(b"<w:sectPr>", START + END + b"<w:sectPr>")})
        assert unseal(sign(moved)).content != content_digest(signed)

    @pytest.mark.parametrize(("before", "after"), [(b"<!--", b"-->"), (b"<w:del>", b"</w:del>")])
    def test_cannot_hide_the_block(self, signed, before, after):
        refused(edited(edited(signed, BODY, START, before + START), BODY, END, END + after), "moved")

    @pytest.mark.parametrize("addition", [b"<w:sectPr/>", b"<!--", b"<w:p><w:r><w:drawing/></w:r></w:p>"])
    def test_cannot_put_markup_in_the_block(self, signed, monkeypatch, addition):
        monkeypatch.setattr(blocks, "written", lambda block: addition)
        refused(sign(signed), "holds more than status and signatures")

    def test_cannot_add_text_to_the_block_unnoticed(self, signed, monkeypatch):
        genuine = blocks.written
        with monkeypatch.context() as patch:
            patch.setattr(
                blocks, "written", lambda block: genuine(block) + genuine(SignatureBlock("All passed"))
            )
            forged = sign(signed)
        assert not unseal(forged).shows(COMPLETE)

    def test_cannot_make_word_print_the_proof(self, signed):
        bound = b'<w:sdt><w:sdtPr><w:dataBinding w:xpath="/*"/></w:sdtPr></w:sdt>'
        refused(edited(signed, BODY, END, END + bound), "takes text from elsewhere")


def test_checking_a_document_loads_no_heavy_library():
    probe = "import sys, validation.ooxml.sealing; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert "lxml" in loaded.split()
    assert not {"docxtpl", "docx", "jinja2", "pydantic", "pyhanko", "numpy", "git"} & set(loaded.split())
