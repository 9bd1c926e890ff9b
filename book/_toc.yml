# A glob adds the pages that are not listed by name, index first. A part with no pages is left out.
format: jb-book
root: index
parts:
  - caption: The story
    chapters:
      - file: story/results
      - file: story/limits
      - file: story/deciding
      - file: story/explorer
      - file: story/problem
      - file: story/data
      - file: story/validation
      - file: story/sweeps
      - file: story/stress
      - file: story/presentation
      - file: story/draft-review
      - file: story/performance
      - file: story/reproduce
      - glob: story/**
  - caption: Guides
    chapters:
      - file: guides/install
      - file: guides/score
      - file: guides/evaluate
      - file: guides/benchmark
      - file: guides/validate
      - glob: guides/**
  - caption: Studies
    chapters:
      - glob: studies/*/index
  - caption: Systems
    chapters:
      - file: systems/index
      - file: systems/corpora
      - file: systems/folds
      - file: systems/preparation
      - file: systems/augmentation
      - file: systems/presentation
      - file: systems/encoders
      - file: systems/signal-features
      - file: systems/linear
      - file: systems/trees
      - file: systems/networks
      - file: systems/outside
      - file: systems/calibration
      - file: systems/fusion
      - file: systems/declarations
      - file: systems/ledger
      - file: systems/audits
      - file: systems/metrics
      - file: systems/scoring
      - file: systems/evidence
      - file: systems/test-set
      - file: systems/pipeline
      - file: systems/site
      - glob: systems/**
  - caption: Reference
    chapters:
      - file: reference/commands
      - file: reference/study
      - file: reference/corpora
      - file: reference/detectors
      - file: reference/formats
      - file: reference/model-format
      - file: reference/python
      - file: reference/site
      - file: reference/architecture
      - file: reference/model-card
      - file: reference/credits
      - file: reference/starter-credits
      - glob: reference/**
      - glob: glossary
