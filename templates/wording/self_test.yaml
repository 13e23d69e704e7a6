# The report of `qualify self-test`.
report:
  title: Self-test report
  lead: This report records how the installed copy of the tool answered inputs with known answers.
  headline: "Outcome: {{ verdict|upper }}"
  detail: "{{ passed }} checks passed."
  facts:
    Tested: "{{ tool }}"
  points:
    - >-
      {% if not by_person %}The checks were really run, but no person signed: the key was made for this report and
      discarded. For a report to file, a person runs the self-test in a workspace, in their own name.{% endif %}
share: "{{ passed }} of {{ total }}"
not_passed: "{{ part }}: {{ verdict|upper }}. {{ passed }} checks passed."
requirements:
  title: Requirements
  header: [ID, Requirement, Passed, Verdict]
scope:
  title: Scope
  text:
    - >-
      The checks are a sample, which covers these requirements and no others. They use no GPU, scheduler, container,
      hardware token or time authority, and say nothing about the stack that is to be qualified.
    - >-
      The tool ran them on itself. That can show a faulty installation or library, but not a copy that was altered
      to deceive: compare the digest of its source with that of a copy that you trust.
    - This report is evidence for an assessment of the tool. It makes no claim of compliance.
installation:
  title: Installation
source: ["Source, SHA-256", "{{ digest }}"]
python: [Python, "{{ implementation }} {{ version }}"]
platform: [Platform, "{{ system }}, {{ machine }}"]
libraries: [Libraries, "{{ libraries|join(', ') or 'Unknown: the tool was not installed as a package.' }}"]
part:
  title: "{{ part.title }}"
  text: ["{{ part.method }}"]
  header: [Check, Input, Expected, Actual, Verdict]
