# What protocols, reports, summaries and deviation reports say about the user's workloads.
replaced: "{{ workload }} gets a new reference. {{ comparison }}"
new_reference: >-
  {% if replaces %}The reference of {{ workload }} is new since {{ release }}. {{ protocol }} sets it beside the
  one before.{% else %}The reference of {{ workload }} was recorded after {{ release }}, so it cannot show whether
  outputs moved since.{% endif %}
uncompared: >-
  No test compares every output of the model in {{ tests }} with a reference, so a change in its answers may go
  unnoticed.
frozen:
  title: Reference outputs and reads
workloads:
  title: The workloads
workload:
  caption: "{{ name }}"
  note: "{% if more > 0 %}{{ more|number }} more files are in {{ protocol }}.{% endif %}"
runs_as: [Runs as, "{{ model[0]|upper }}{{ model[1:] }}"]
libraries: [Main libraries, "{{ libraries|join(', ') or 'None were seen' }}"]
roles: {model: Model, data: Data, reference: Reference}
on_device: On {{ device }}.
warned: "It raised {{ warnings|length|counted('warning') }}: {{ warnings[0] }}"
on_nodes: On {{ nodes|counted('node') }}, {{ sentence }}
changed_classes:
  caption: Outputs of {{ workload }} that changed
  header: [Class before, Class after, Outputs]
no_class: none
warnings:
  caption: Warnings that {{ workload }} raised
  header: [Warning]
