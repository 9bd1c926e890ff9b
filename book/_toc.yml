# A glob adds the pages that are not listed by name, index first. A part with no pages is left out.
format: jb-book
root: index
parts:
  - caption: The story
    chapters:
      - file: story/problem
      - file: story/metrics
      - file: story/results
      - file: story/presentation
      - file: story/what-did-not-work
      - file: story/limits
      - glob: story/**
  - caption: Studies
    chapters:
      - glob: studies/*/index
  - caption: Guides
    chapters:
      - file: guides/score
      - file: guides/validate
      - glob: guides/**
  - caption: Systems
    chapters:
      - glob: systems/**
  - caption: Reference
    chapters:
      - glob: reference/**
      - glob: glossary
