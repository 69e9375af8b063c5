# The peer that is no Go module of ours.
name: ownerguard
channels:
  - conda-forge
dependencies:
  - opa=1.17
