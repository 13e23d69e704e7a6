# What protocols, reports and summaries say about a workload's operators.
rule: >-
  Approval accepts a rule: a kernel's fault does not block if the same run shows that
  {{ workloads|join(' and ') }} never {{ 'call' if workloads|length > 1 else 'calls' }} that kernel in that way.
  It blocks as soon as a call does.
coverage: "{{ workload }}: audited {{ coverage }}{% if device %}, on {{ device }}{% endif %}."
not_audited: >-
  Not audited in {{ workload }}, and covered only by the tests of the whole model: {{ parts[:3]|join('; ') }}{%
  if parts|length > 3 %}; and {{ parts|length - 3 }} more{% endif %}.
outside_use: >-
  {{ cases|counted('case') }} of {{ tests|some(5) }} showed faults outside the intended use: no workload calls
  those kernels in that way. They are counted among the known limitations.
only_on: The calls that this run saw
