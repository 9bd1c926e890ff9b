# A glob adds the pages that are not listed by name, index first. A part with no pages is left out.
format: jb-book
root: index
parts:
  - caption: The story
    chapters:
      - glob: story/**
  - caption: Studies
    chapters:
      - glob: studies/*/index
  - caption: Guides
    chapters:
      - glob: guides/**
  - caption: Systems
    chapters:
      - glob: systems/**
  - caption: Reference
    chapters:
      - glob: reference/**
      - glob: glossary
