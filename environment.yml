# All that building needs. `make` installs it into .toolchain/.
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
  - yaml=0.2
  - yaml-cpp=0.8
