# compute-sanitizer, for the GPU bundle. conda-forge has none for the CUDA version in nvcc.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-sanitizer-api=13.1
