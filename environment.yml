# Everything that building, testing and linting need. `make` installs it into .toolchain/.
name: ownerguard
channels:
  - conda-forge
dependencies:
  # Toolchain
  - cxx-compiler=1.11
  - cmake=4.4
  - ninja=1.13
  # Libraries
  - cli11=2.7
  - fmt=12.1
  - libboost-headers=1.91
  - libcurl=8.23
  - nlohmann_json=3.12
  - openssl=3.6
  - prometheus-cpp=1.3
  - reproc-cpp=14.2
  - simdjson=4.6
  - spdlog=1.17
  - yaml-cpp=0.8
  # Tests and the demo
  - doctest=2.5
  - rapidcheck=2023.4.13
  - bubblewrap=0.11
  - etcd=3.4.16
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2
  - kubernetes-server=1.34.3
  - python=3.12
  - pytest=9.1
  - python-kubernetes=34.1
  - pyyaml=6.0
  - jsonschema=4.26
  # Linters, sanitizers and libFuzzer. The first three must share a major version.
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  - mypy=1.20
  - types-pyyaml=6.0
  - ruff=0.16
  - shellcheck=0.11
