format: 1
title: The field study
description: >-
  Three-second excerpts of real speech and of over a hundred public synthesis, conversion and
  vocoder systems, mostly from their own demo pages. The labels are model-labelled from each
  publisher's folder names and captions. It gives the site's headline results and the shipped
  detector.
notebooks: [01_data, 02_features, 03_train, 04_validate, 05_sweep, 06_holdout, 07_stress,
            08_presentation, 11_scoring]
ideas: ideas.csv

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

encoder: &whisper {name: openai/whisper-small, revision: 973afd24965f72e36ca33b3055d56a652f456b4d}
detectors:
  ridge: &ridge {kind: ridge, penalty: 1, twins: 2}
  ridge_int8: {<<: *ridge, encoder: {<<: *whisper, precision: int8}}
  handcrafted: &trees
    {kind: handcrafted, twins: 2, trees: 400, leaves: 12, least_rows_in_leaf: 30, column_share: 0.2}
  handcrafted_clean: {<<: *trees, twins: 0}
  # The reference recipe: one frozen layer's mean into logistic regression.
  probe: {kind: probe}
  # The mean of these two is the averaged pair, the best baseline known beforehand.
  whisper_layers:
    <<: &every_layer {kind: probe, combine: average, pooling: mean_std, c: 0.03}
    perturbed: &channels [injection, playback]
    layers: [0, 1, 2, 3, 4, 5, 6]
  wav2vec2_layers:
    <<: *every_layer
    perturbed: *channels
    layers: [0, 1, 2, 3, 4, 5, 6, 7]
    encoder: {name: facebook/wav2vec2-base-960h, revision: 22aad52d435eb6dbaf354bdad9b0da84ce7d6156}
  attentive:
    kind: attentive
    layers: [1, 2, 3, 4]
    average_frames: 10
    attention_units: 32
    standardise: true
    steps: 600
    learning_rate: 0.002
    nested: false
    fusion: never
  # AASIST with its published weights, trained on ASVspoof 2019 alone: minus its bona fide logit,
  # on each excerpt tiled to 64,600 samples.
  aasist: {kind: score_file, path: aasist-scores.csv}
