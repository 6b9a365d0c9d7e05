# The real peers of `npm run test:interop`.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pyarrow
  - polars
  - python-duckdb
  - numpy
  - pandas
  - pytorch-cpu
  - minio-server
  - ruff
  - mypy
  - pytest
