# The impact assessment, the change control rules, and what other documents say about a change.
paths:
  proposed: Planned change, not yet made
  planned: Planned change, made as approved
  standing: Standing change, approved in advance
  emergency: Emergency change
  drift: Unapproved change
  revision: Revision of documents or of the tool
not_tested: Not tested

what_changed:
  title: What changed
  header: [Fact, Before, After, How, Rule]
without_rule:
  specified: the tests that name it
  seen: the tests that use it
  unknown: "none: all is repeated"
requirements_affected:
  title: Requirements affected
  header: [Requirement, Text, Risk, Tests repeated]
share: "{{ part }} of {{ whole }}"
tests:
  header: [Protocol, Tests, Reason]
repeated:
  title: "{{ 'Tests repeated' if done else 'Tests to repeat' }}"
omitted:
  title: "{{ 'Tests not repeated' if done else 'Tests to omit' }}"
  text: ["Their results are carried forward, labelled with the run that measured them."]

work_done:
  title: Work done before the release
  text:
    - The change happened between the last check that matched and the first that differed.
    - >-
      {% if standing %}The approved rules foresee this change, so approving the release accepts the work done in
      these periods.{% else %}QA must decide whether the work done in these periods stands, or is to be checked or
      repeated. The decision is printed with QA's signature, on the assessment or on the release.{% endif %}
  header: [State, From, To, Length]
unknown_period: [Unknown, "{{ start }}", "{{ end }}", "{{ length }}"]
changed_period: ["Changed, and not released", "{{ start }}", The approval of the release, "{{ length }} at {{ now }}"]

assessment:
  title: "{{ 'Change request and impact assessment' if assessment.path == 'proposed' else 'Impact assessment' }}"
  lead: >-
    This document says what changed on the target, which tests it can affect, and why the others need not run.
  headline: "{{ path }}{% if assessment.rollback %}: a return to {{ assessment.rollback }}{% endif %}"
  detail: >-
    Facts that differ: {{ assessment.impact.changes|length }}.
    Tests to repeat: {{ repeated }} of {{ assessment.impact.tests|length }}.
  facts:
    Reason: "{{ assessment.reason or 'None was given.' }}"
  points:
    - "{% if assessment.unplanned %}What happened goes beyond {{ requests|join(', ') }}.{% endif %}"
    - "{% if unknown %}A change that no approved rule knows repeats {{ unknown }} tests.{% endif %}"
assessment_facts:
  Target: "{{ target }}"
  Compared with: "{{ release }}"
  Rules: "{{ rules or 'None are approved' }}"
  Site's number: "{{ reference }}"
when_tests_run:
  proposed: Make the change only once this request is approved.
  planned: The tests may run at once, since the request was approved.
  standing: The tests may run at once, since the approved rules foresee this change.
  emergency: The tests may run at once. The approval follows, before the release.
tests_wait: The tests wait for this assessment's approval.
one_step: The tests run at once. The signatures on the requalification record cover this assessment.
decision_due: QA must decide on the work done since {{ time }}.
compared:
  title: Compared with {{ requests|join(', ') }}
unplanned: ["Happened, but not as approved", "{{ facts|join(', ') or 'Nothing' }}"]
unrealised: ["Approved, but did not happen", "{{ facts|join(', ') or 'Nothing' }}"]
limits:
  title: Limits of this assessment
  text:
    - >-
      Use is what a test and its child processes opened, ran or looked for in the released run{% if proposed %}.
      The tests are watched again once the change is made, which may widen this scope.{% else %}, and when they
      were watched again on the changed stack.{% endif %}
    - >-
      {% if one_step %}QA may send the requalification record back to widen this scope.{% else %}Whoever approves
      may widen the scope, or narrow it with a justification. The signature block then says so.{% endif %}

before_and_after:
  title: Before and after
  text: ["Before is {{ run }}, on which the target was last released."]
how_results_moved:
  title: How the results moved
  text: ["Before is as in {{ release }}."]
moved:
  caption: Results of {{ protocol }} that differ
  header: [Case, Expected, Before, After]
  note: >-
    Results measured again: {{ measured|number }}. The same as before: {{ same|number }}.{% if more > 0 %}
    {{ more|number }} more differ; both reports list them.{% endif %}

rules:
  title: Change control rules
  lead: These rules decide which tests a change repeats, and how often the system is checked.
  headline: "Rules: {{ rules|length }}"
  detail: "Standing, and so approved in advance: {{ rules|selectattr('standing')|list|length }}."
rule_list:
  title: Rules
  text:
    - For each changed fact, the first rule that applies decides. A change that no rule knows repeats everything.
    - >-
      Whatever the rules say, the installation qualification is repeated, and so is each test whose cases, inputs,
      requirements or declared facts changed, and each whose dependencies were not all seen.
    - >-
      A standing change is approved by this document, so its tests need not wait. Its assessment and its release
      are still signed.
  header: [Rule, Change, Repeats, Standing, Why]
rule:
  change: "{{ rule.changes|join(', ') }}{% if rule.only_if_unused %}, where no test loads it{% endif %}"
  repeats: >-
    {{ rule.repeat|join(', ') }} tests{% if rule.only_users %}, that were seen to use it{% endif
    %}{% if rule.from_risk != 'low' %}, from {{ rule.from_risk }} risk upward{% endif
    %}{% if rule.probe %}, unless {{ rule.probe.tests|join(', ') }} passes with
    {{ '{:.0%}'.format(rule.probe.margin) }} to spare{% endif %}
  standing: "{{ 'Yes' if rule.standing else 'No' }}"
schedule:
  title: Schedule
scheduled:
  check_every_days: Check
  rerun_every_days: Run of each protocol
  review_every_days: Periodic review
interval: "{% if days %}Every {{ days }} days{% else %}Not scheduled{% endif %}"
spot_check:
  - Spot check of outputs
  - "{% if off %}Switched off for {{ off|join(', ') }}{% else %}With every check{% endif %}"
