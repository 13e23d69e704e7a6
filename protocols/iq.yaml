# What holds on any sound stack. It pins nothing: `qualify init` drafts a protocol that does.
id: IQ-LIB
kind: iq
title: Installation of an AI compute stack
purpose: >-
  To show that Python, NumPy and torch are installed intact, and that any GPU has a working driver,
  sound memory and kernels in torch's build.
tests:
  - id: IQ-01
    title: Python is supported
    fact: python.version
    expect: ">=3.9"
  - id: IQ-02
    title: NumPy imports and is supported
    fact: numpy.version
    expect: ">=1.21"
  - id: IQ-03
    title: torch imports and is supported
    fact: torch.version
    expect: ">=2.0.0.dev0"
  - id: IQ-04
    title: No other code hides torch or NumPy
    fact: packages.shadowed
    expect: {excludes: [numpy, torch]}
  - id: IQ-05
    title: No file of torch or NumPy is altered or missing
    fact: packages.damaged
    expect: {excludes: [numpy, torch]}
  - id: IQ-06
    # Sites add their own certificate authority to these. They compute no result; the report still shows them.
    title: Installed files, pip and certificate lists aside, match their recorded hashes
    fact: packages.altered
    expect: {one_of: [none, {matches: '(conda\.)?pip: .*|.*\.(pem|crt) \(sha256 \w+\)'}]}
  - id: IQ-07
    # Some images carry a patched TLS library. It computes no result; the report still shows it.
    title: Loaded system libraries, libssl aside, match their recorded hashes
    fact: loaded.altered
    expect: {one_of: [none, {matches: '\S+ libssl\.so.*'}]}
  - id: IQ-08
    title: No library has switched off subnormal numbers
    fact: torch.default.flush_denormal
    expect: false

  - id: IQ-20
    title: The NVIDIA driver, if there is one, works
    fact: nvidia.status
    expect: [ok, no driver]
  - id: IQ-21
    title: The AMD driver, if there is one, works
    fact: amd.status
    expect: [ok, no driver]
  - id: IQ-22
    title: No GPU reports a memory fault
    when: {gpu.count: ">=1"}
    fact: gpu.*.memory_faults
    expect: none
  - id: IQ-23
    title: The driver supports torch's CUDA runtime
    when: {torch.backend: cuda, gpu.count: ">=1"}
    fact: cuda.driver
    expect: {compatible_with: cuda.runtime}
  - id: IQ-24
    title: torch can use a GPU
    when:
      torch.backend: [cuda, rocm]
      gpu.count: ">=1"
      env.CUDA_VISIBLE_DEVICES: &not-hidden [absent, {not: ["", "-1"]}]
      env.HIP_VISIBLE_DEVICES: *not-hidden
    fact: torch.device.count
    expect: ">=1"
  - id: IQ-25
    title: torch has kernels for each GPU
    when: {torch.device.count: ">=1"}
    fact: torch.device.*.kernels
    expect: [native, ptx]
  - id: IQ-26
    title: Each of torch's devices is a GPU that the driver lists
    when: {torch.backend: cuda, torch.device.count: ">=1"}
    fact: torch.device.*.gpu
    expect: present
  - id: IQ-27
    title: The loaded cuDNN suits torch's build
    when: {torch.backend: cuda, torch.device.count: ">=1", library.cudnn.version: present}
    fact: library.cudnn.version
    expect: {compatible_with: torch.cudnn}
