# The traceability matrix, the audit trail and the benchmark note.
traceability:
  title: Traceability matrix
  lead: This document traces each requirement to its tests and their results, and each test back.
  headline: "Requirements whose tests passed: {{ met|number }} of {{ requirements|number }}"
  detail: "Tests: {{ tests|number }}."
  facts:
    Target: "{{ target }}"
    Goes with: "{{ summary }}"
forward:
  title: Requirements to tests
  header: [Requirement, Text, Risk, Tests, Verdict]
tests_with_verdict: >-
  {{ protocol }} ({{ verdict|lower }}{{ ', carried forward' if carried }}):
  {{ tests|join(', ') if tests|length <= 20 else tests|length|counted('test') ~ ', listed below' }}
no_result: "Gap: no result"
backward:
  title: Tests to requirements
  header: [Protocol, Test, Verifies, Run, Verdict]
no_requirement: "Gap: no requirement"

audit_trail:
  title: Audit trail
  lead: This document lists every entry of the records, up to the moment when it was written.
  headline: "Entries: {{ entries|number }}"
  detail: From {{ start }} to {{ end }}. Later signatures, its own too, are in the records.
  facts:
    Last entry: "{{ last_entry }}"
  points:
    - "{% if overruled %}Entries that a parallel rejection or revocation overruled: {{ overruled }}.{% endif %}"
entries:
  title: Entries
  header: [No., When, Who, What, Old, New, Why]
what: "{{ line.item }}: {{ line.what }}{{ ' (overruled)' if not line.counts }}"

note:
  title: Benchmark note
  lead: "This note records one run of {{ protocol.id }}: {{ protocol.title }}."
  headline: "Outcome: {{ results.verdict|upper }}"
  detail: >-
    {{ passed|number }} of {{ results.results|length|number }} results passed. Cases that did not apply:
    {{ results.not_applicable|length|number }}.
  points:
    - "This is no qualification: its limits need not have been approved, and other runs may have gone unrecorded."
conclusion: {title: Conclusion, text: ["{{ text }}"]}
results:
  title: Results
  header: [Case, Expected, Actual, Device]
no_device: Whole node
stack: {title: Stack}
methods: {title: Methods}
