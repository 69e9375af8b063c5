# What `make image` adds to the build's packages.
name: ownerguard
channels:
  - conda-forge
dependencies:
  - skopeo=1.22
  - tar=1.35
