# What the demo and the playground add to the build's packages.
name: ownerguard
channels:
  - conda-forge
dependencies:
  - etcd=3.4.16
  - kubernetes-client=1.34.3
  - kubernetes-server=1.34.3
  - python=3.12
  - pyyaml=6.0
