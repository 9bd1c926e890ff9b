name: hearsay
channels:
  - conda-forge
  - nodefaults
# conda-forge picks PyTorch's CUDA build where there is a driver, and a small CPU build elsewhere.
# Everything else is listed once, in pyproject.toml.
dependencies:
  - python=3.12
  - pytorch=2.10
  - torchaudio=2.10
  - pip
