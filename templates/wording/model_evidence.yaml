# What a report says about a model and its test data, beside the results.
section:
  title: The model and its test data
  text:
    - >-
      {% if generative %}The model in {{ generative|some(5) }} is generative. Such a model is outside the draft
      of EU GMP Annex 22, which keeps it from critical GMP uses.{% endif %}
about:
  caption: "{% if workload %}{{ workload }}, tested on{% else %}Tests on{% endif %} {{ data }}"
  note: The sources are as the site states them. Repeats show determinism only for these samples and this stack.
rows:
  - Test data
  - Where the data came from
  - Where the labels came from
  - Independence of training
  - Used so far
  - Determinism
not_stated: Not stated by the site.
not_checked: "Independence was not checked: this protocol compares the data with no training data."
searched: "{{ result.actual }} ({{ result.id }}: {{ result.verdict.value }})."
used: >-
  In {{ runs|counted('formal run') }} on {{ models|counted('model') }}, and in {{ dry_runs|counted('dry run') }}
  of an approved protocol.
repeated: >-
  On {{ stated.recorded }}, {{ stated.processes }} fresh processes gave
  {% if stated.noise %}the same classes and texts, with numbers up to a relative {{ '%.2g'|format(stated.noise) }} apart,
  {%- else %}identical outputs{% endif %} on all {{ stated.samples|number }} samples.
compared: "Against those, in {{ result.carried or 'this run' }} ({{ result.id }}): {{ result.actual.rstrip('.') }}."
noise_floor: "In {{ processes }} fresh processes ({{ result.id }}): {{ result.actual.rstrip('.') }}."
not_repeated: "Not measured: no test of this protocol repeats the model."
uses:
  caption: Uses of {{ data }}
  header: [Model, Formal runs, The latest, By, First, Last]
  note: >-
    {% if earlier %}{{ earlier|counted('earlier model') }} not shown. {% endif %}The data is known by its hash.
    Not counted: recording a reference, spot checks, dry runs before approval, and any use outside this workspace.
