# The light install, and then the tests, on each supported system. It has not been run on GitHub.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: From a light install to a verdict, with no PyTorch
        working-directory: params/starter/audio
        run: |
          pip install ../../..
          python -c "import importlib.util, sys; sys.exit(bool(importlib.util.find_spec('torch')))"
          hearsay score pool-010.ogg pool-011.ogg
      - name: Install what studies need
        run: |
          if [ "$RUNNER_OS" = macOS ]; then brew install libomp; fi
          if [ "$RUNNER_OS" = Linux ]; then
            pip install --index-url https://download.pytorch.org/whl/cpu "torch==2.10.*" "torchaudio==2.10.*"
          fi
          pip install --editable ".[study,dev]"
          python -m hearsay_core.site.scripts
      - run: pytest -n auto --dist loadfile
        env:
          OMP_NUM_THREADS: "1"
