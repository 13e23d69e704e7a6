# The periodic review and the retirement.
review:
  title: Periodic review
  lead: This document looks back over a period, and asks whether the target is still in its qualified state.
  headline: "State now: {{ state|replace('_', ' ') }}"
  detail: "{{ message }}"
  facts:
    Target: "{{ target }}"
    Period: "{{ since }} to {{ until }}"
retirement:
  title: Retirement
  lead: This document ends a target's use. Its records stay, and still verify.
  headline: Target {{ target }} is to be retired
  detail: Once this is approved, no run is accepted on it, and its state is retired.
  facts:
    Target: "{{ target }}"
    Reason: "{{ reason }}"
open_deviation: "{{ deviation }} is open."
open_change: "{{ change }} is not yet released."

conclusion:
  title: Conclusion
  text: ["In the words of {{ author }}:", "{{ text }}"]
retention:
  title: Retention of records and data
  text: ["{{ text }}"]
states:
  title: State over time
  text: ["Recorded checks: {{ checks|join(', ') or 'none' }}."]
  header: [From, To, State, Why]
changes:
  title: Changes
  header: [Change, Assessed, Path, Reason, Status]
status: >-
  {% if approval %}Approved by {{ approval.by }}{% elif rejected %}Rejected{% else %}Awaiting signature{% endif %}
deviations:
  title: Deviations
  header: [Deviation, Protocol, Opened, Disposition]
runs:
  title: Runs
  header: [Protocol, Pass, Fail, Inconclusive, Aborted]
trends:
  title: Trends
  text: ["{% if not any_run %}No performance protocol was run in this period.{% endif %}"]
first_and_last:
  caption: First and last results of {{ protocol }}
  header: [Case, First, Last]
margins:
  caption: Room to the limits of {{ protocol }}
  description: The share of each limit left unused, run by run. The tightest is now {{ tightest }}.
  x_label: Run
  y_label: Limit unused (%)
  limit: limit
people:
  title: People
  header: [Name, Roles, Since, Certificate expires]
revoked: revoked
