"""Which record speaks to which clause, and what stays the site's duty. The subjects are in our own words."""

from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table

_NONE = "None"
_HEADER = ("Clause", "Subject", "Record that speaks to it", "The site's duty")
_PART_11 = (
    (
        "11.10(a)",
        "Validation; altered records can be told",
        "Protocols, reports and the summary; verification of the records",
        "Validate the process that uses the results, and qualify this tool for its use",
    ),
    ("11.10(b)", "Complete copies", "The inspection package; Word and PDF/A copies", "Provide them"),
    (
        "11.10(c)",
        "Records stay retrievable",
        "A documented format that verifies offline",
        "Keep and back up the workspace, its store and the root certificate",
    ),
    ("11.10(d)", "Limited access", "Enrolments and roles", "Control access to the hosts and the repository"),
    (
        "11.10(e)",
        "Audit trail",
        "The signed, linked entries; the audit trail document",
        "Keep clocks right, and hold a copy of the newest entries elsewhere",
    ),
    (
        "11.10(f)",
        "Order of steps",
        "Approval precedes execution, and signatures follow the policy's order",
        "Set the policy",
    ),
    (
        "11.10(g)",
        "Authority checks",
        "Each entry is checked against its signer's roles",
        "Assign and review roles",
    ),
    (
        "11.10(h)",
        "Device checks",
        "Each result names the device that it ran on",
        "Check the sources of production data",
    ),
    ("11.10(i)*", "Training", _NONE, "Train people, and record that"),
    ("11.10(j)*", "Accountability for signatures", _NONE, "Have a written policy"),
    (
        "11.10(k)*",
        "Control of documentation",
        "Versions, revision history and superseded copies",
        "Control distribution",
    ),
    (
        "11.30",
        "Open systems: records stay authentic, whole and, where needed, confidential on their way",
        "Digital signatures on every entry and issued document. Nothing is encrypted",
        "Decide whether a hosted repository or e-mail makes the system open. If so, encrypt as needed, "
        "and give recipients the root certificate by another way",
    ),
    ("11.50*", "What a signature shows", "The signature block: name, time and meaning", _NONE),
    (
        "11.70",
        "A signature is linked to its record",
        "Each signature binds the content's digest",
        "Keep the originals of approvals given in ink",
    ),
    (
        "11.100*",
        "One person, one signature",
        "A name and a key belong to one person",
        "Check identities, and certify to the FDA",
    ),
    (
        "11.200(a)(1), (2)",
        "Two components, used only by their owner",
        "A personal key, and a secret given at each signing",
        "Forbid sharing, and passphrase files for people",
    ),
    (
        "11.200(a)(3)",
        "Using another's signature takes two or more people",
        "Each person makes their own key, and no administrator holds it. A new key for a reviewer or "
        "approver takes an administrator and an approver",
        "Let nobody hold both another's key and its secret, or both the recovery key and its passphrase. "
        "Make no administrator an approver. Have a second person confirm every other new key, which one "
        "administrator can authorise alone",
    ),
    (
        "11.300(a) to (c)",
        "Codes and passwords are unique, are revised, and are withdrawn when lost",
        "A name and a key belong to one person. New passphrases, new keys and revocations are recorded",
        "Set password ageing. Revoke a lost key, and check who asks for its replacement",
    ),
    (
        "11.300(d)",
        "Unauthorised use is prevented, and attempts are detected and reported immediately and urgently",
        "A failed attempt through this tool is noted on that machine, and enters the records with the next "
        "signing there. Nobody is alerted, and guesses at a copied key file are not seen",
        "Detect attempts, and report each at once to the security unit and, as appropriate, to management. "
        "A later review of the audit trail does not do that",
    ),
    ("11.300(e)", "Tokens and cards are tested", _NONE, "Test them at first, and periodically"),
)
_ANNEX_11 = (
    (
        "1",
        "Risk management",
        "The risk assessment; change rules scaled by risk",
        "Rate the risks to patient, product and data",
    ),
    ("2", "Personnel", "Enrolments and roles", "Define responsibilities, and train"),
    ("3", "Suppliers", "The inventory names the components", "Assess suppliers, and make agreements"),
    (
        "4",
        "Validation",
        "Plan, description, requirements, protocols, reports and the traceability matrix",
        "Judge whether the tests are enough; list the site's systems",
    ),
    (
        "5, 6",
        "Data exchange and accuracy checks",
        "Inputs are checked by hash; manual steps are signed and approved by another",
        "Check production data",
    ),
    ("7", "Storage", "Verification finds missing and damaged records", "Back up, and test restoring"),
    ("8", "Printouts", "Word and PDF/A copies", _NONE),
    ("9", "Audit trails", "The audit trail, with old and new values and reasons", "Review it regularly"),
    (
        "10",
        "Change and configuration",
        "Configuration specification, change requests, assessments and requalification reports",
        "Have a procedure, and request changes first",
    ),
    (
        "11",
        "Periodic evaluation",
        "The periodic review",
        "Hold it, and cover security and incidents outside the stack",
    ),
    ("12", "Security", "Enrolments, role changes and revocations", "Restrict physical and logical access"),
    ("13", "Incidents", "Deviation reports, for tests", "Manage incidents in production"),
    (
        "14",
        "Electronic signatures",
        "Signatures are dated and bound to their records",
        "Give them the standing of handwritten ones",
    ),
    ("15, 16", "Batch release; business continuity", _NONE, "All of it"),
    (
        "17",
        "Archiving",
        "The inspection package; the retirement",
        "Archive, and check that it stays readable",
    ),
)


def cross_reference() -> DocumentContent:
    return DocumentContent(
        title="Regulatory cross-reference",
        lead="This document shows which record speaks to which clause, and what remains the site's duty.",
        headline="A guide to the evidence, and no claim of compliance",
        detail="Whether a clause is met is for the site and its inspectors to judge.",
        points=[
            "Clauses marked * have not been checked against the official text. Check them before "
            "relying on this."
        ],
        sections=[
            Section("21 CFR Part 11", exhibits=[Table("", _HEADER, _PART_11)]),
            Section(
                "EU GMP Annex 11",
                ["Numbered as in the 2011 text."],
                [Table("", _HEADER, [(f"{n}*", *rest) for n, *rest in _ANNEX_11])],
            ),
        ],
    )
