format: 2
title: The speed benchmark
description: >-
  Times the shipped detector, the metrics and the pipeline, each beside its baseline. It borrows the
  field study's inner clips, trains nothing on them, and needs the machine to itself.
names:
  many_clips: {name: Many clips}
  one_clip: {name: One clip}
  help: {name: hearsay --help}
  table: {name: The table alone}
  html_and_json: {name: With --html and --json}
  float32_one_by_one: {name: "float32, one clip at a time"}
  fast_path: {name: As shipped}
  earlier: {name: Release 0.2}
  speech_gate_and_preparation: {name: speech gate and preparation}
  signal_features: {name: signal features}
  with_yin: {name: With YIN}
  with_pyin: {name: With pYIN}
  all_metrics: {name: All metrics}
  one_system: {name: One system}
  five_systems: {name: Five systems}
  wav2vec2_base: {name: wav2vec2-base}
notebooks: [10_benchmark]

sets:
  added: {role: pool, subset: pool, corpus: &added {kind: excerpts, manifest: ../field/additions.csv}}
  holdout: {role: pool, subset: holdout, corpus: *added}
shared_fold_file: ../field/folds.json
folds: {holdout_sets: [holdout]}
preparation: {window_seconds: 3, noise_floor_db: 50, cut_other_sounds: true, quiet_speech_db: 42}

# A study must name a detector. This one is never trained.
detectors: {handcrafted: {kind: handcrafted}}
