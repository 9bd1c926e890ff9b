original:
  text: The original HEARSAY (nrstough/hearsay), its documents and its authors' audit, 2026. Not re-run here.
  url: https://github.com/nrstough/hearsay
delgado:
  text: Delgado et al., 2025, arXiv 2509.26471. The figures come from a summary and were not checked against the paper.
  url: https://arxiv.org/abs/2509.26471
