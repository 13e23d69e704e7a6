# Old beside new, in a revised document.
revision:
  text: >-
    Compared with {{ earlier }}{% if not approved %}, which was never approved{% endif %}. Revised by {{ author }}.
    Reason: {{ reason }}
  same: No test, limit, requirement or file differs.
differences:
  header: [What, Before, Now, Effect]
  note: "{% if more > 0 %}{{ more|number }} more differences are not printed. Both versions hold them as data.{% endif %}"
protocols:
  title: How the protocols changed
  caption: "{{ protocol }}, against version {{ version }}"
more: "And {{ count|counted('more point') }} on loosened limits or removed tests: see the protocols."
