# What the tests and the linters add to the demo's packages.
name: ownerguard
channels:
  - conda-forge
dependencies:
  - bubblewrap=0.11
  - crane=0.21
  - doctest=2.5
  - go-nocgo=1.26
  - jsonschema=4.26
  - kubernetes-helm=4.2
  - pytest=9.1
  - pytest-xdist=3.8
  - python-kubernetes=34.1
  - rapidcheck=2023.4.13
  # Linters, sanitizers and libFuzzer. The first three must share a major version.
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  - mypy=1.20
  - types-pyyaml=6.0
  - ruff=0.16
  - shellcheck=0.11
