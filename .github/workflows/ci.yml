name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      full:
        description: Run the slow checks too
        type: boolean
        default: true

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}-${{ github.event_name }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.full && 150 || 45 }}
    container:
      # The speed gate's counts are for this Node and Debian 12's g++.
      image: node:20.20-bookworm
      # The interop tests make a network namespace that has only loopback.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined --init
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - name: Install nvcc and ccache
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          curl --fail --silent --show-error --output /tmp/keyring.deb \
            https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg --install /tmp/keyring.deb
          apt-get update -qq
          apt-get install -qq --no-install-recommends ccache cuda-nvcc-13-0 cuda-cudart-dev-13-0
          echo /usr/local/cuda-13.0/bin >> "$GITHUB_PATH"
      - run: bash .ci/run ${{ inputs.full && '--full' || '' }}
