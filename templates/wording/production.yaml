# What a periodic review says about the checks of production.
section:
  title: Production
  text:
    - >-
      {% if checks %}{{ checks|counted('check') }} of production: {{ findings|join(', ') }}.
      {%- else %}Production was not checked in this period, so a drift would not be known.{% endif %}
findings: {pass: no drift, fail: drift, inconclusive: inconclusive}
checks:
  header: [Check, When, Judged, Finding, Deviation]
  note: "{% if shortened %}Every drift, and the last {{ most }} checks.{% endif %}"
trend:
  caption: The largest effect in each check{% if top %}, cut off at {{ '%g'|format(top) }}{% endif %}
  description: "The largest effect in each check of production. The last check's finding: {{ finding }}."
  every: Every check
  drifted: A drift
  x_label: Check
  y_label: Effect (standard deviations)
  limit: Alarm, if the whole interval is beyond
