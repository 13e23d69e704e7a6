# Which record speaks to which clause, and what stays the site's duty. The subjects are in our own words.
# A clause marked * was not checked against the official text.
cross_reference:
  title: Regulatory cross-reference
  lead: This document shows which record speaks to which clause, and what remains the site's duty.
  headline: A guide to the evidence, and no claim of compliance
  detail: Whether a clause is met is for the site and its inspectors to judge.
  points:
    - Clauses marked * have not been checked against the official text. Check them before relying on this.
clauses:
  header: [Clause, Subject, Record that speaks to it, The site's duty]
regulations:
  - title: 21 CFR Part 11
    clauses:
      - clause: 11.10(a)
        subject: Validation; altered records can be told
        record: Protocols, reports and the summary; verification of the records
        duty: Validate the process that uses the results, and qualify this tool for its use
      - clause: 11.10(b)
        subject: Complete copies
        record: The inspection package; Word and PDF/A copies
        duty: Provide them
      - clause: 11.10(c)
        subject: Records stay retrievable
        record: A documented format that verifies offline
        duty: Keep and back up the workspace, its store and the root certificate
      - clause: 11.10(d)
        subject: Limited access
        record: Enrolments and roles
        duty: Control access to the hosts and the repository
      - clause: 11.10(e)
        subject: Audit trail
        record: The signed, linked entries; the audit trail document
        duty: Keep clocks right, and hold a copy of the newest entries elsewhere
      - clause: 11.10(f)
        subject: Order of steps
        record: Approval precedes execution, and signatures follow the policy's order
        duty: Set the policy
      - clause: 11.10(g)
        subject: Authority checks
        record: Each entry is checked against its signer's roles
        duty: Assign and review roles
      - clause: 11.10(h)
        subject: Device checks
        record: Each result names the device that it ran on
        duty: Check the sources of production data
      - clause: 11.10(i)*
        subject: Training
        record: None
        duty: Train people, and record that
      - clause: 11.10(j)*
        subject: Accountability for signatures
        record: None
        duty: Have a written policy
      - clause: 11.10(k)*
        subject: Control of documentation
        record: Versions, revision history and superseded copies
        duty: Control distribution
      - clause: 11.30
        subject: 'Open systems: records stay authentic, whole and, where needed, confidential on their way'
        record: Digital signatures on every entry and issued document. Nothing is encrypted
        duty: >-
          Decide whether a hosted repository or e-mail makes the system open. If so, encrypt as needed, and
          give recipients the root certificate by another way
      - clause: 11.50*
        subject: What a signature shows
        record: 'The signature block: name, time and meaning'
        duty: None
      - clause: 11.70
        subject: A signature is linked to its record
        record: Each signature binds the content's digest
        duty: Keep the originals of approvals given in ink
      - clause: 11.100*
        subject: One person, one signature
        record: A name and a key belong to one person
        duty: Check identities, and certify to the FDA
      - clause: 11.200(a)(1), (2)
        subject: Two components, used only by their owner
        record: A personal key, and a secret given at each signing
        duty: Forbid sharing, and passphrase files for people
      - clause: 11.200(a)(3)
        subject: Using another's signature takes two or more people
        record: >-
          Each person makes their own key, and no administrator holds it. A new key for a reviewer or approver
          takes an administrator and an approver
        duty: >-
          Let nobody hold both another's key and its secret, or both the recovery key and its passphrase. Make
          no administrator an approver. Have a second person confirm every other new key, which one
          administrator can authorise alone
      - clause: 11.300(a) to (c)
        subject: Codes and passwords are unique, are revised, and are withdrawn when lost
        record: A name and a key belong to one person. New passphrases, new keys and revocations are recorded
        duty: Set password ageing. Revoke a lost key, and check who asks for its replacement
      - clause: 11.300(d)
        subject: Unauthorised use is prevented, and attempts are detected and reported immediately and urgently
        record: >-
          A failed attempt through this tool is noted on that machine, and enters the records with the next
          signing there. Nobody is alerted, and guesses at a copied key file are not seen
        duty: >-
          Detect attempts, and report each at once to the security unit and, as appropriate, to management. A
          later review of the audit trail does not do that
      - clause: 11.300(e)
        subject: Tokens and cards are tested
        record: None
        duty: Test them at first, and periodically

  - title: EU GMP Annex 11
    text: [Numbered as in the 2011 text.]
    clauses:
      - clause: 1*
        subject: Risk management
        record: The risk assessment; change rules scaled by risk
        duty: Rate the risks to patient, product and data
      - clause: 2*
        subject: Personnel
        record: Enrolments and roles
        duty: Define responsibilities, and train
      - clause: 3*
        subject: Suppliers
        record: The inventory names the components
        duty: Assess suppliers, and make agreements
      - clause: 4*
        subject: Validation
        record: Plan, description, requirements, protocols, reports and the traceability matrix
        duty: Judge whether the tests are enough; list the site's systems
      - clause: 5, 6*
        subject: Data exchange and accuracy checks
        record: Inputs are checked by hash; manual steps are signed and approved by another
        duty: Check production data
      - clause: 7*
        subject: Storage
        record: Verification finds missing and damaged records
        duty: Back up, and test restoring
      - clause: 8*
        subject: Printouts
        record: Word and PDF/A copies
        duty: None
      - clause: 9*
        subject: Audit trails
        record: The audit trail, with old and new values and reasons
        duty: Review it regularly
      - clause: 10*
        subject: Change and configuration
        record: Configuration specification, change requests, assessments and requalification reports
        duty: Have a procedure, and request changes first
      - clause: 11*
        subject: Periodic evaluation
        record: The periodic review
        duty: Hold it, and cover security and incidents outside the stack
      - clause: 12*
        subject: Security
        record: Enrolments, role changes and revocations
        duty: Restrict physical and logical access
      - clause: 13*
        subject: Incidents
        record: Deviation reports, for tests
        duty: Manage incidents in production
      - clause: 14*
        subject: Electronic signatures
        record: Signatures are dated and bound to their records
        duty: Give them the standing of handwritten ones
      - clause: 15, 16*
        subject: Batch release; business continuity
        record: None
        duty: All of it
      - clause: 17*
        subject: Archiving
        record: The inspection package; the retirement
        duty: Archive, and check that it stays readable
  - title: EU GMP Annex 22, artificial intelligence (draft)
    text:
      - >-
        This is the consultation draft of July 2025, and not in force. The final text may differ, also in its
        numbers. A record exists only where the protocols have that test.
    clauses:
      - clause: 1*
        subject: Static and deterministic models; no generative ones
        record: The model is frozen by hash. The report states the repeats measured, and marks a generative model
        duty: Confirm that it does not learn in use. Keep generative models from critical uses
      - clause: 3.1, 3.2*
        subject: Intended use, inputs and subgroups
        record: The intended use; error rates by class and by subgroup
        duty: Describe the inputs, and choose the subgroups
      - clause: 4.1 to 4.3*
        subject: Metrics and limits come first; no worse than the process replaced
        record: Approval precedes execution; the paired comparison with that process
        duty: Have an expert set the limits, and collect that process's decisions
      - clause: 5.1 to 5.3*
        subject: Test data is representative, large enough and rightly labelled
        record: An interval for each rate; the sources of data and labels, as the site states them
        duty: Choose representative data, and verify its labels
      - clause: 6.1 to 6.5*
        subject: Test data is independent of training, and its use is recorded
        record: The search of the training data; the uses of the test data, by model and person
        duty: Name all training data. Restrict access to the test data, and keep those who saw it from training
      - clause: 8*
        subject: Explainability
        record: None
        duty: Compute feature attributions, and review them before approving the results
      - clause: 9.1, 9.2*
        subject: Confidence is logged, and a low one is undecided
        record: The undecided share, the errors among the rest, and the calibration chart
        duty: Log the confidence in production, and apply the threshold there
      - clause: 10.1, 10.2*
        subject: Change and configuration control
        record: Impact assessments and requalification; checks that find an unapproved change
        duty: Schedule the checks, and assess changes to the process and to what is sampled
      - clause: 10.3, 10.4*
        subject: Performance and inputs are monitored
        record: Checks of production against approved limits; their deviations; the periodic review
        duty: Supply the logs regularly, and have people review a random share of the decisions
