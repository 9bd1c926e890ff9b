format: 1
title: The field study
description: >-
  Three-second excerpts of real speech and of over a hundred public synthesis, conversion and
  vocoder systems, mostly from their own demo pages. The labels are model-labelled from each
  publisher's folder names and captions. It gives the site's headline results and the shipped
  detector.
notebooks: [01_data, 02_features, 03_train, 04_validate, 05_sweep, 06_holdout, 07_stress]

sets:
  pool: {role: pool, subset: pool, corpus: &field {kind: excerpts, manifest: manifest.csv}}
  wild: {role: stress, subset: wild, corpus: *field}
  rare: {role: stress, subset: rare, corpus: *field}
  codec: {role: stress, subset: codec, corpus: *field}

preparation: {window_seconds: 3}
augmentation:
  weights:
    noise: 4
    codec: 1.5
    injection: 1.5
    playback: 1
    speed: 1
    reverb: 0.5
    band_limit: 0.5
    tilt: 0.5
    gain: 0.5
perturbations:
  {noise: all, mp3: 900, telephone: 900, injection: 600, playback: 600, speed: 300, shift: 200}

encoder: {name: openai/whisper-small, revision: 973afd24965f72e36ca33b3055d56a652f456b4d}
detectors:
  ridge: {kind: ridge, twins: 2}
  handcrafted:
    {kind: handcrafted, twins: 2, trees: 400, leaves: 12, least_rows_in_leaf: 30, column_share: 0.2}
  # The reference recipe: one frozen layer's mean into logistic regression.
  probe: {kind: probe}
