# How a protocol states a kernel test. Each axis is a key of the frozen cases' requests.
axes:
  kernel: Kernels
  distribution: Distributions
  precision: Precisions
  shape: Shapes
  values: Values
  arguments: Arguments
  layouts: Layouts
  only: Entry points
  gradients: Gradients
# What a case has, where its request leaves the key out.
usual:
  values: plain
  arguments: default
  layouts: contiguous
  gradients: "no"
given: "yes"
broadcast: broadcast
known_answer: The known answer
expected: "{{ text }}{% if scope %} ({{ scope|join(', ') }}){% endif %}"
