format: 1
title: Training on presented speech
description: >-
  The experiment of Delgado et al. 2025 (arXiv 2509.26471), scaled down to a CPU and run on the
  field study's pool: three systems, each trained on base data, plus presented data, plus vocoded
  data. Presentation is simulated, by the same code in training and in validation. One fold is
  validated, with one seed. Only the number of steps was tuned, until the networks learned. The
  holdout is the field study's, and is never opened here.
notebooks: [01_data, 02_features, 03_train, 12_presented_training]

sets:
  pool: &pool {role: pool, subset: pool, corpus: {kind: excerpts, manifest: ../field/manifest.csv}}
  # About half of the pool's real clips, which makes a good quarter of the fakes that train.
  vocoded:
    <<: *pool
    role: extra
    sample: {real: 500}
    vocoding: {vocoders: [griffin_lim, source_filter]}

shared_fold_file: ../field/folds.json
only_folds: [0]

# What 8 kHz audio holds, as net speech.
preparation: {band_hz: 3700, drop_pauses: true, window_seconds: 3}
# A twin is a presented copy, and nothing else.
augmentation:
  weights: {injection: 1, playback: 1, reverb: 0, noise: 0, tilt: 0, gain: 0, band_limit: 0, codec: 0}
  second_operation_probability: 0
  rawboost_probability: 0
perturbations: {injection: all, playback: all}

encoder: {name: openai/whisper-base, revision: e37978b90ca9030d5170a5c07aadb050351a65bb}
detectors:
  resnet_cot: &resnet_cot
    <<: &base {steps: 1500, learning_rate: 0.002, nested: false, fusion: never, extra_sets: []}
    kind: resnet_cot
    steps: 2500
    batch_size: 16
    widths: [8, 16, 32, 64]
    blocks: [1, 1, 1, 1]
    first_stride: 2
    attention_units: 32
    embedding_units: 64
  resnet_cot_presented: {<<: *resnet_cot, twins: 1}
  resnet_cot_vocoded: {<<: *resnet_cot, twins: 1, extra_sets: [vocoded]}

  llgf: &llgf
    <<: *base
    kind: llgf
    layers: [1, 2, 3, 4]
    average_frames: 2
    projection_units: 64
    width: 16
    dropout: 0.3
  llgf_presented: {<<: *llgf, twins: 1}
  llgf_vocoded: {<<: *llgf, twins: 1, extra_sets: [vocoded]}

  nes2net: &nes2net {<<: *base, kind: nes2net, layers: [1, 2, 3, 4], average_frames: 2}
  nes2net_presented: {<<: *nes2net, twins: 1}
  nes2net_vocoded: {<<: *nes2net, twins: 1, extra_sets: [vocoded]}
