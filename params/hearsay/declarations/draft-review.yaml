kind: review
why: >-
  The minDCF that the test set's owner returns for one draft. These are the original's bands, with
  the third widened over the range from 0.90 to 0.95 that it left open.
bands:
  - low: 0
    high: 0.2
    meaning: The direction is right, and the test set resembles the holdout.
    decision: Hand in the draft as it is.
  - low: 0.2
    high: 0.45
    meaning: The direction is right, but the test set resembles In-the-Wild.
    decision: Move to the candidate with the fewest false alarms on perturbed inner clips.
  - low: 0.45
    high: 0.95
    meaning: The cause is unclear.
    decision: Keep the direction, and fall back to the probe alone.
  - low: 0.95
    high: 1
    meaning: The scorer takes a high score to mean real.
    decision: Hand in one minus each probability.
