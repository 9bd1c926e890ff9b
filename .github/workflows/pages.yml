# Publishes the site from the committed results. Set Pages' source to "GitHub Actions" first.
name: Pages

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions: {}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          # PyPI's PyTorch for Linux brings several GB of CUDA, which the site has no use for.
          pip install --index-url https://download.pytorch.org/whl/cpu "torch==2.10.*" "torchaudio==2.10.*"
          pip install --editable ".[study]"
          python -m hearsay_core.site.scripts
      - name: Build, with no audio and no model
        run: jupyter-book build --warningiserror book/
        env:
          HF_HUB_OFFLINE: "1"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: book/_build/html

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
