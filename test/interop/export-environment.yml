# The readers and writers that the exports are held against, in `npm run test:interop` and the benchmark.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  # The SDK needs protobuf 5 and NumPy 1. Without the versions that follow from that, solving takes many minutes.
  - protobuf=5.28
  - numpy=1.26
  - tensorflow-cpu=2.18
  - tensorflow-metadata
  - sagemaker-python-sdk=2.245.0
  - scipy
  - pyarrow=19
