# The one validation plan of the set `combined`. It shares its other sections with lifecycle.yaml.
lead: >-
  This document says what is to be qualified, what it must do, how that is tested, by whom, and when it counts as
  done. It holds the plan, the system description, the user requirements, the risk assessment, the configuration
  specification{{ ', the change control rules' if with_rules }} and the regulatory cross-reference, and its
  signatures cover them all.
description:
  title: System description
  caption: Targets
  header: [Target, Devices, Reached, Environment]
requirements:
  title: User requirements
  text: ["Operating environment: {{ system.environment or 'not stated.' }}"]
  header: [ID, Requirement, Risk]
risks:
  title: Risk assessment
  text:
    - >-
      The system's GxP risk is {{ system.risk }}. The ratings are the author's, and each sets the rigour of the
      testing.
  caption: Requirements by risk
  header: [Requirement, What could go wrong, Risk, Tests, Results are]
rigour:
  caption: Rigour by risk
  header: [Risk, Evidence needed]
configuration:
  title: Configuration specification
  text:
    - >-
      These items are specified. The value of each stands once, in the protocol that checks it, and is approved
      there. A requalification may accept a later version of an item.
    - Whatever is not specified is still recorded by each run, and is under change control.
specified:
  caption: Hardware and software
  header: [Requirement, Specified items, Values are in]
packages: ["{% if names %}Python packages: {{ names|join(', ') }}{% endif %}"]
files:
  caption: Models, data and code
  header: [File, Kept, Fixed by its hash in]
deliverables:
  title: Deliverables
  text:
    - >-
      Before testing: this plan and each protocol. After it: each protocol's report, the summary report, a
      traceability matrix and the audit trail.
rules:
  title: Change control rules
regulations:
  title: Regulatory cross-reference
