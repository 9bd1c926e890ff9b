kind: review
why: >-
  An example of bands for a draft whose minDCF (as_scored) would be returned by whoever holds the
  test set's key.
bands:
  - low: 0
    high: 0.5
    meaning: The scores separate the classes, in the right direction.
    decision: Hand in the draft as it is.
  - low: 0.5
    high: 0.95
    meaning: The rule carries over poorly to the test audio.
    decision: Hand in the draft, and state that it is weak. Choose no other rule on this number.
  - low: 0.95
    high: 1
    meaning: No better than a constant answer, as when the scorer takes a high score to mean real.
    decision: Ask which direction the scorer expects before handing anything in.
