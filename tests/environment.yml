# What only the tests, the linters and the benchmark need. `make` installs it into .toolchain/go/.
name: ownerguard-tests
channels:
  - conda-forge
dependencies:
  - go-nocgo=1.26
