# The fleet report, and a fleet's periodic review or retirement.
report:
  title: Fleet report
  lead: This document sets a fleet's nodes side by side. Approving it releases the nodes that it names.
  headline: Releases {{ released|number }} of {{ total|counted('node') }}
  detail: "{% if others %}The others: {{ others|join(', ') }}.{% else %}No node is left out.{% endif %}"
  facts:
    Fleet: "{{ fleet }}"
    Released: "{{ names or 'No node' }}"
    Protocols: "{{ protocols|join(', ') }}"
    Executed by: "{{ executors|join(', ') }}"
    Executed: "{% if times %}{{ times[0] }} to {{ times[-1] }}{% endif %}"
already_released: "{{ nodes|number }} already released and unchanged in the records"
points:
  - "{% if outliers %}Outliers among their peers: {{ outliers }}.{% endif %}"
  - "{% if accepted %}Accepted with a deviation: {{ accepted }}.{% endif %}"
  - "{% if asks_decision %}QA must decide on the work done on the nodes that changed.{% endif %}"
  - "{% if twins %}Not separate machines, by their host names: {{ twins }}.{% endif %}"
  - "{% if unpublished %}The start of some runs could not be published before measuring.{% endif %}"
  - "{% if dry_runs %}Dry runs of these protocols that were logged: {{ dry_runs }}.{% endif %}"
conclusion:
  title: Conclusion
  text: ["{{ text }}", "Concluded by {{ author }}."]
untested:
  caption: Untested configurations that this release accepts
  header: [What]

more_rows: "{{ rows|number }} more rows are not shown. {{ where }}"
see:
  appendix: See the appendix.
  held: The records hold them.
  records: See the records.
  deviations: "`qualify deviation` lists them."
  inventory: See `qualify inventory --diff`.
few: "{{ names[:4]|join(', ') }}{% if names|length > 4 %} and {{ (names|length - 4)|number }} more{% endif %}"

left_out:
  title: Nodes that are not released
  header: [Nodes, Standing, Why]
not_passed:
  caption: Results that did not pass
  header: [Node, Case, Expected, Actual]
  note: These are the first few. A deviation report lists them all.
across:
  title: "Across the nodes: {{ protocol }}"
  text: ["{{ run }} ran on {{ nodes }}{% if job %}, in job {{ job }}{% endif %}. Outcome: {{ outcome|upper }}."]
across_results:
  header: [Case, Expected, Actual]
requirements:
  title: Requirements
  header: [ID, Text, Risk, Tests, Nodes that meet it]
tests_of: "{{ protocol }}: {{ tests|join(', ') if tests|length < 6 else tests|length ~ ' tests' }}"
share: "{{ part|number }} of {{ whole|number }}"
deviations:
  title: Deviations
  header: [Deviation, Nodes, Disposition]
covers: Covers {{ runs|number }} runs
by_test:
  title: "Appendix: results by test"
test_results:
  caption: "{{ protocol }}, approved by {{ approver }} at {{ time }}"
  header: [Test, Expected, Results over all nodes]
many_cases: "{{ cases|number }} cases: see the protocol"
not_run: Not run
nodes:
  title: "Appendix: the nodes"
  header: [Node, Standing, Group, Runs, Slurm jobs, Other attempts]
unended: unended

configurations:
  title: Configurations
  text:
    - >-
      Nodes share a group if every configuration fact is equal, apart from names and serial
      numbers.{% if groups > most %} The differences of the {{ most }} largest are shown.{% endif %}
groups:
  header: [Group, Nodes, Computes with, Stack]
group_differences:
  caption: How group {{ group }} differs
  header: [Fact, "Group {{ other }}", "Group {{ group }}"]
what_changed:
  title: What changed
  text:
    - A node whose stack changed was tested again in full. No result was carried forward.
    - "{% if rest %}Other changes, on {{ rest }}, are in the records of each node's check.{% endif %}"
changes:
  caption: "{{ nodes }}: {{ how }}"
  header: [Fact, Before, After]
how:
  requested: requested in {{ request }}{% if beyond %}, apart from {{ beyond }}{% endif %}
  unforeseen: no approved request foresaw this
  documents: only documents or this tool changed

spread:
  title: Spread across nodes and cards
  text:
    - >-
      Each model of device is judged apart. Between nodes is the range of the nodes' medians, and within a node the
      widest range of one node's cards, both as shares of the median.
spread_of_model:
  caption: "{{ model }}"
  header: [Case, Values, Median and range, Between nodes, Within a node, Outliers]
values: "{{ values|number }} on {{ nodes|counted('node') }}"
range: "{{ median }}\n{{ low }} to {{ high }}"
outlier_count: >-
  {% if not spread.rule %}No rule{% elif spread.limit is none %}Not applied{% else
  %}{{ spread.outliers|length }}{% endif %}
spread_chart:
  caption: "{{ title }} on each {{ model }}"
  description: The {{ values|number }} values from worst to best. {{ outliers }} are outliers.
  x_label: Devices, from worst to best
  series: Measured
  limit: Outlier beyond
outliers:
  title: Outliers
  text: [These differ from their peers by more than the protocol allows.]
  header: [Node, Case, Value, Median, Outlier beyond]

overview:
  title: "{{ title }}"
  lead: This document says how each node of a fleet stands, and on which reports.
  headline: "{{ qualified|number }} of {{ total|counted('node') }} qualified"
  detail: "Deviations so far: {{ deviations|number }}, of which {{ still_open|number }} are open."
  facts:
    Fleet: "{{ fleet }}"
states:
  title: The nodes
  header: [Nodes, State, Why]
releases:
  title: Releases
  header: [Report, Written, Nodes]
people:
  title: People
  header: [Name, Roles, Certificate until]
revoked: Revoked
