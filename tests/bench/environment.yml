# What only the benchmark needs. `make bench` installs it into .toolchain/bench/.
name: ownerguard-bench
channels:
  - conda-forge
dependencies:
  - go-nocgo=1.26
