# Which tests a change repeats. For each changed fact, the first rule that applies decides.
# A change that no rule knows repeats everything, and the IQ is repeated after every change.
rules:
  - id: unused-package
    why: A package that no test loads cannot move a result.
    changes: &packages [package.*, files.*, packages.*, dpkg.*, rpm.*, conda.*, module.*]
    only_if_unused: true
    repeat: all
    only_users: true
    standing: true

  - id: loaded-package
    why: Code can move the results of the tests that load it.
    changes: *packages
    repeat: all
    only_users: true

  - id: speed-setting
    why: Power and clock limits move speed, and leave arithmetic as it is.
    changes: [cpu.governor, gpu.*.power.*, gpu.*.clock*]
    repeat: pq

  - id: network
    why: An adapter can move the speed of a workload that is served over it.
    changes: [network.*, infiniband.*]
    repeat: pq
    from_risk: medium

  - id: tool
    why: Another release of the qualifying tool changes nothing on the target.
    changes: tool
    repeat: iq

  - id: stack
    why: Drivers, firmware, libraries and numeric settings lie under every result.
    changes: [nvidia.*, amd.*, gpu.*, cuda.*, rocm.*, torch.*, numpy.*, library.*, env.*, container.*]
    repeat: all

# `status` runs a few samples of each workload. To spare a busy target that, at the cost of not knowing:
# no_spot_check: [main]

# `status` says overdue when one of these has lapsed.
schedule:
  review_every_days: 365
  # check_every_days: 7
  # rerun_every_days: 90
