format: 1
title: The speed benchmark
description: >-
  Times the shipped detector, the metrics and the pipeline, each beside its baseline. It borrows the
  field study's inner clips, trains nothing on them, and needs the machine to itself.
notebooks: [10_benchmark]

sets:
  pool: {role: pool, subset: pool, corpus: {kind: excerpts, manifest: ../field/manifest.csv}}
shared_fold_file: ../field/folds.json
preparation: {window_seconds: 3}

# A study must name a detector. This one is never trained.
detectors: {handcrafted: {kind: handcrafted}}
