"""Publishes recorded results as a Jupyter Book. The Sphinx extension is `extension`."""
