format: 2
title: The starter study
description: >-
  A few hundred short, openly licensed clips that come with HEARSAY. It shows the method and runs
  anywhere in minutes. Most of its generators are old, so it is no evidence about modern voice
  cloning.
caveat: >-
  This is a demonstration of the method on a few hundred old clips. Its figures say nothing about the
  shipped detector.
notebooks: [01_data, 02_features, 03_train, 04_validate, 05_sweep, 06_holdout, 07_stress,
            08_presentation, 09_submit, 11_scoring]

sets:
  pool: {role: pool, subset: pool, corpus: &starter {kind: table, path: manifest.csv}}
  stress: {role: stress, subset: stress, corpus: *starter}
  unseen: {role: stress, subset: unseen, corpus: *starter}
  test: {role: test, subset: test, corpus: *starter}
expected_fake_share: 0.3
wild_share: {reference: stress}

# Named, because a copy-synthesis family must stay with the speakers that it copies.
folds:
  named:
    0:
      families: [piper]
      groups: [allison-smith, sphinx-librivox, vk5qi]
    1:
      families: [griffin-lim, unit-selection]
      groups: [edwin-veber, ivrvoice-ru, kseniya-buraya, msu-ru-nsh]
    2:
      families: [diphone]
      groups: [gabriela-pysna, jaroslav-tucek, paola-dal-zot, vit-musil]
    3:
      families: [world]
      groups: [fillets-nl-big, fillets-nl-small, krasimir-petkov]
    4:
      families: [espeak]
      groups: [joe-dalton, kiriaki-serafeim, tabbytha]
    holdout:
      families: [kokoro, psola]
      groups: [carlo-flora, estefania-ortiz, june-wallack, paulk]

preparation: {window_seconds: 3}
perturbations: {noise: all, mp3: 80, speed: 80, shift: 80, telephone: 120}

encoder: {name: openai/whisper-tiny, revision: 169d4a4341b33bc18d8881c4b69c2e104e1cc0af}
detectors:
  probe: {kind: probe, layers: [0, 1, 2, 3], twins: 1}
  handcrafted: {kind: handcrafted, trees: 100, least_rows_in_leaf: 10, twins: 1}
