# What a summary says about its release, and the deviation report.
summary_title: "{{ 'Requalification report' if after_change else 'Qualification summary report' }}"
not_written_up: "Open: not yet written up"
disposition: >-
  {{ 'Retested in ' ~ retests|join(', ') if retests else 'Accepted without a retest' }};
  {% if closed %}closed{% elif precedes %}closed by approving {{ report }}, which must come before
  this document's approval{% else %}not yet closed at the time of writing{% endif %}
no_release: This summary does not release the target.
change_assessed: "{{ path }}, assessed in {{ change }}. See What changed."
decision_due: QA must decide on the work done before the release.
supersedes: Once approved, it supersedes {{ release }}.

deviations:
  title: Deviations
  header: [Deviation, Run, Disposition, Site's number]
deviating_run: "{{ run }} of {{ protocol }}: {{ outcome }}"
release:
  title: Release
  text:
    - >-
      Approving this document releases the target {{ run.target }} for its intended use, as configured in
      {{ run.label }}.
    - "{{ independence }}"
  caption: Untested configurations that this release accepts
  header: [What, Why]
independence: >-
  The tests were executed by {{ testers|join(', ') }}.
  {% if not builders %}Who built the system is not stated, so the testers' independence of them is not
  shown.{% else %}The system was built by {{ builders|join(', ') }}.
  {{ both|join(', ') ~ ' did both, so the testing was not' if both else 'So the testing was' }} independent
  of the building.{% endif %}
untested:
  stated: Stated by the author.
  target: ["Target {{ name }}", It has no release of its own.]
  gpus: ["{{ left }} of the host's {{ gpus }} GPUs", They are not among the target's devices.]
  cases: "{{ protocol }}: {{ tests|length|number }} of the cases in {{ tests|unique(true)|join(', ') }}"

deviation:
  title: Deviation report
  lead: This document records results that did not pass, why, and what was done. Its approval closes the deviation.
  headline: "{{ 'Passed on retest' if retested else 'Accepted without a retest' }}"
  detail: "Results that did not pass: {{ cases|number }}, in {{ runs|join(', ', 'label') }}."
  points:
    - "{% if reviewer %}Inconclusive results are for {{ reviewer }} to review.{% endif %}"
    - >-
      {% if not retested %}There is no retest. A release that rests on these results says that it accepts
      them.{% endif %}
deviation_facts:
  Covers: "{{ covers|join(', ') }}"
  Target: "{{ targets|join(', ') }}"
  Site's number: "{{ reference }}"
about: About {{ run }}
drift: It is a check of production, which had drifted from the qualified data.
other_limits: The retest did not hold {{ cases|some(3) }} to the same expected result as {{ run }}.
what_happened:
  title: What happened
not_passed:
  caption: >-
    {{ run.label }} of {{ run.specification.id }} version {{ run.approval.version }}, by {{ run.executor }} on
    {{ run.node }}
  header: [Case, Expected, Actual, "{% if retested %}In the retest{% endif %}"]
  note: "{% if more > 0 %}{{ more|number }} more are in the run's report.{% endif %}"
expected_then: "{{ outcome }}\nExpected then: {{ expected }}"
cause: {title: Cause, text: ["{{ text }}"]}
impact: {title: Impact, text: ["{{ text }}"]}
action: {title: Action, text: ["{{ text }}"]}
accepted: {title: Why the results are accepted, text: ["{{ text }}"]}
retest:
  title: Retest
  header: [Run, Protocol, Executed by, Outcome]
protocol_version: "{{ run.specification.id }} version {{ run.approval.version }}"
