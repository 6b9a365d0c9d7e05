# NVIDIA's compiler, the static CUDA runtime and CUB. It uses the C++ compiler that is already there.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc-impl
  - cuda-cudart-static
  - cuda-cudart-dev
  - cuda-cccl
