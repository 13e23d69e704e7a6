# The requalification record.
record:
  title: Requalification record
  lead: This record says what changed, what was tested again, and with what result.
  headline: >-
    {% if released %}{{ 'PASS' if outcome == 'pass' else 'Accepted with deviation' }}: approving this record
    releases {{ run.target }}{% elif outcome == 'pass' %}The tests pass, but a deviation is open: {{ run.target }}
    is not released{% else %}{{ outcome|upper }}: {{ run.target }} is not released{% endif %}
  detail: "{{ outputs }} Tests repeated: {{ repeated|number }} of {{ tests|number }}."
  facts:
    Target: "{{ run.target }}, on {{ run.node }}"
    Changed: "{{ changed|join('; ') or 'Nothing' }}{% if more %}; and {{ more|counted('more fact') }}{% endif %}"
    Outputs: "{{ comparison }}"
    Reason: "{{ reason or 'None was given.' }}"
    Site's number: "{{ reference }}"
    Conclusion: >-
      {% if conclusion %}{{ conclusion }} ({{ author }}){% elif released %}See the author's signature.{% endif %}
change: >-
  {{ fact }}{% if how in ('added', 'removed') %} was {{ how }}{% elif plain %} from {{ before }} to
  {{ after }}{% endif %}
outputs:
  changed: Outputs changed.
  none: No test compares outputs with a reference.
  unseen: Not all outputs could be compared.
  new: The outputs match a reference that is new.
  identical: No output moved.
  equivalent: No output moved beyond its tolerance.
more: "And {{ count|number }} more of this kind."
not_printed: "{{ count|number }} more are not printed."

sent_back: "{{ name }} sent {{ record }} back to repeat {{ tests|some(3) }}."
rejected: "{{ name }} rejected {{ record }}: {{ comment }}"
unplanned: "Not as requested beforehand: {{ facts|some(3) }}."
unpublished: The start of {{ runs|some(3) }} did not reach the Git remote before measuring.
pins: "Approval accepts as the pinned version: {{ versions|some(5) }}."
decision_due: QA must decide on the work done since {{ time }}.

what_changed:
  title: What changed
  text:
    - "Compared with {{ release }}. {{ path }}{% if rollback %}: a return to {{ rollback }}{% endif %}."
changes:
  header: [Fact, Before, After, Remark]
  note: "{% if cut %}This document's data lists every changed fact.{% endif %}"
pin_follows: The pin in {{ pin.protocol }}, {{ pin.test }} follows
moved_outputs: Whether any output moved

retested:
  title: What was retested
  text:
    - >-
      {% if unmet %}Requirements without passing results: {{ unmet|some(8) }}.{% else %}Every requirement has
      passing results.{% endif %}{% if limitations %} Results that failed as approved known limitations:
      {{ limitations|number }}.{% endif %} Every result is in this document's data.
    - >-
      {% if imported %}New results that this tool did not measure: {{ imported|number }}. {% endif
      %}{% if attempts %}Earlier runs since the last release: {{ attempts|some(8) }}. {% endif
      %}{% if dry_runs %}Dry runs of these protocols so far: {{ dry_runs|number }}.{% endif %}
protocols:
  header: [Protocol, Tests repeated, Run, Result]
protocol:
  - "{{ run.specification.id }} v{{ run.approval.version }}: {{ title }}"
  - "{{ repeated|number }} of {{ tests|number }}"
  - "{% if repeated %}{{ run.label }}, {{ time }}{% else %}Carried forward from {{ run.label }}{% endif %}"
  - "{{ run.results.verdict|upper }}"
results:
  caption: >-
    {{ 'Results that did not pass' if unpassed else 'Results that moved, those nearest to their limits first' }}
  header: [Case, Expected, Before, After]

not_retested:
  title: What was not retested
  text:
    - >-
      {% if any %}Their earlier results are carried forward. QA can send this record back to have them
      repeated.{% else %}Every test was repeated.{% endif %}
omitted:
  header: [Protocol, Tests, Why]
  note: "{{ change }} gives each test's reason."

release:
  title: Release
  text:
    - >-
      {% if released %}Approving this record releases {{ run.target }} for its intended use, as configured in
      {{ run.label }}, and supersedes {{ before }}. {{ independence }}{% else %}This record does not release
      {{ run.target }}. A later one can, once every deviation is written up.{% endif %}
work_done: >-
  The target last matched its release at {{ matched }}, and was found changed at {{ differed }}.
  {% if standing %}The approved rules foresee this change, so approval accepts the work done since the first of
  these times.{% else %}QA decides whether the work done since the first of these times stands, or is to be
  checked or repeated.{% endif %}
decided: "On {{ document }}, {{ name }} decided on that work: {{ decision }}"
stated: Stated by the author.
untested:
  caption: Untested configurations that this release accepts
  header: [What, Why]
