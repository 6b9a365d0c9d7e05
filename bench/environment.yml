# The benchmark's peers, and the tools that check their code.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=2.4
  - pyarrow=25
  - polars=1.44
  - python-duckdb=1.5
  - mypy=2.3
  - ruff=0.16
