# The oldest control plane that the chart accepts. It has a prefix of its own.
name: ownerguard-oldest
channels:
  - conda-forge
dependencies:
  - kubernetes-server=1.30.3
