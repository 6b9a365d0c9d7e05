# The nodes of the Ray cluster in `npm run test:interop`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - ray-default=2.54
  - pyarrow
  - numpy
