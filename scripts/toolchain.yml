# The compiler of the prebuilt addon, with the oldest glibc that Node's own Linux builds run on, and its zstd.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=12.4
  - sysroot_linux-64=2.28
  - zstd-static=1.5.7
