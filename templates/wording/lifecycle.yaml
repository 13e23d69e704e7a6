# The documents that precede the tests. A change here makes a new version due in every workspace.
category: >-
  {% set names = {1: 'infrastructure software', 3: 'standard software', 4: 'configured software', 5: 'custom software'}
  %}{{ category ~ ': ' ~ names[category] if category else 'Not stated' }}
untested: ["{% if untested %}No test verifies {{ untested|some(10) }}.{% endif %}"]
families:
  iq: Installation qualification
  oq: Operational qualification
  pq: Performance qualification

plan:
  title: Validation plan
  lead: This document says what is to be qualified, how, by whom, and when it counts as done.
  headline: "Protocols planned: {{ protocols|length }}"
  detail: "They verify {{ requirements|length }} requirements, on: {{ system.targets|join(', ') }}."
  facts:
    GxP risk: "{{ system.risk|capitalize }}"
    GAMP category: "{{ category }}"
missing_stage: No {{ family|lower }} is planned.
scope:
  title: Scope
  text:
    - "Intended use: {{ system.intended_use }}"
    - >-
      The plan covers the compute stack and the workloads that its protocols name. It does not cover the
      process that uses their results.
stages:
  title: Stages
  header: [Stage, Protocol, Purpose, Tests]
acceptance:
  title: Acceptance
  text:
    - Each protocol is approved, with its expected results, before it is run. Every run is recorded.
    - >-
      A result that is missing, skipped or from the wrong device is no pass. A run that does not pass opens a
      deviation.
    - >-
      The system is released when every requirement has a result, every run has passed or is accepted with a
      deviation, no deviation is open, and QA has approved the summary.
responsibilities:
  title: Responsibilities
  text: [Whoever wrote or executed a thing cannot approve it while another approver exists.]
  header: [Document, Signatures]
signatures: "{{ needs|join(', then ') }}"
deliverables:
  title: Deliverables
  text: ["{{ titles|join(', ') }}, each protocol and its report, and the summary report."]
deliverable:
  plan: This plan
  description: a system description
  requirements: the user requirements
  risks: a risk assessment
  configuration: a configuration specification
  regulations: a regulatory cross-reference
  traceability: a traceability matrix
  audit-trail: the audit trail
after_release:
  title: After the release
  text:
    - Each later change is assessed under the approved change control rules, and the affected tests are repeated.
    - Periodic reviews confirm the state, until a retirement ends it.

description:
  title: System description
  lead: This document says what the system is, what it is for, and where its boundary lies.
  headline: "{{ system.name }}"
  detail: "GxP risk: {{ system.risk }}. Targets: {{ system.targets|length }}."
  facts:
    GAMP category: "{{ category }}"
    Built by: "{{ system.built_by|join(', ') }}"
described:
  title: Description
  text: ["{{ system.description }}"]
intended_use:
  title: Intended use
  text: ["{{ system.intended_use }}"]
targets:
  title: Targets
  header: [Target, Devices, Reached, Environment]
reached:
  launcher: Through {{ command }}
  locally: Locally
  slurm: As Slurm jobs{% if partition %} in the partition {{ partition }}{% endif %}
  hosts: Through ssh, on {{ hosts }} hosts
  container: in a {{ runtime }} container
  python: with {{ python }}
variables: >-
  {{ (names + (['a set-up script'] if setup else []))|join(', ') or "The caller's" }}
files:
  title: Models, data and code
  header: [File, Kept]
kept: "{{ 'On the target' if on_target else 'Sent for each run' }}"
data_flow:
  title: Flow of data during qualification
  text:
    - >-
      The qualifying tool sends an agent to each target, which measures and is then gone. Nothing is installed
      there.
    - Observations are judged and recorded in the workspace. Models and data are recorded by hash only.
    - Observations are kept {{ 'in a store outside Git' if system.privacy else 'in Git, with the records' }}.

requirements:
  title: User requirements
  lead: This document says what the system must do, and under which conditions.
  headline: "Requirements: {{ risks.total()|number }}"
  detail: "{{ risks['high'] }} of high risk, {{ risks['medium'] }} of medium risk, {{ risks['low'] }} of low risk."
  points:
    - "{% if not system.environment %}The operating environment is not stated.{% endif %}"
environment:
  title: Operating environment
  text: ["{{ system.environment or 'Not stated.' }}"]
requirement_list:
  title: Requirements
  header: [ID, Requirement, Risk]

risks:
  title: Risk assessment
  lead: This document rates the system and each requirement, and sets the rigour of the testing by that.
  headline: "GxP risk: {{ system.risk }}"
  detail: "GAMP category: {{ category }}."
  points:
    - "{% if not system.gamp_category %}The GAMP category is not stated.{% endif %}"
imported_only: "{{ requirement }} is of high risk, and rests on imported results alone."
rigour:
  title: Rigour by risk
  header: [Risk, Evidence needed]
evidence_needed:
  high: Scripted tests that this tool measures or a person signs, with expected beside actual.
  medium: Scripted tests. Their results may be imported from another runner or from the supplier.
  low: Any recorded test, a manual one or the supplier's included.
by_risk:
  title: Requirements by risk
  text: [The ratings are the author's.]
  header: [Requirement, What could go wrong, Risk, Tests, Results are]
not_stated: Not stated
no_tests: None

configuration:
  title: Configuration specification
  lead: This document says how the system is to be configured. The installation qualification checks that it is.
  headline: "Specified items: {{ specified|number }}"
  detail: "Models, data and code fixed by hash: {{ inputs }}."
specified:
  title: Hardware and software
  text: ["Whatever is not specified here is still recorded by each run, and under change control."]
  header: [Item, Specified, Checked by]
specified_value: "{{ expected }}{% if condition %}\nWhere {{ condition }}{% endif %}"
hashes:
  title: Models, data and code
  header: [File, SHA-256]

# For a summary or a fleet report.
package:
  title: Other documents of the package
  header: [Document, Title, Status at the time of writing]
not_written: Not written
unapproved: "Not approved at the time of writing: {{ documents|join(', ') }}."
