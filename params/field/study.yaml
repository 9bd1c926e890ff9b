format: 2
title: The field study
description: >-
  Three-second excerpts of real speech and of over a hundred public and commercial synthesis, conversion
  and vocoder systems, in some 30 languages. The real speech is read, acted, crowd-sourced, from the
  web and from telephones. The labels are model-labelled from each publisher's folder names and
  captions. It gives the site's headline results and the shipped detector. Its stress set wild has
  been read before, by release 0.2's detector.
notebooks: [01_data, 02_features, 03_train, 04_validate, 05_sweep, 06_holdout, 07_stress,
            08_presentation, 11_scoring]
names:
  fused: {name: HEARSAY, meaning: "The shipped detector: the ridge, the trees and the probe together."}
  probe: {name: Reference recipe, meaning: One frozen encoder layer into logistic regression.}
  trees: {name: Boosted trees, meaning: Decision trees on signal features.}
  aasist: {name: AASIST, meaning: A published detector that was trained on ASVspoof 2019.}
  release_0_2: {name: Release 0.2, meaning: The detector that HEARSAY 0.2 shipped.}
  holdout: {name: Final test clips, meaning: The holdout. Nothing was trained or chosen on it.}
  wild: {name: Public figures, meaning: "DEEP-VOICE: eight speakers, and conversions between them."}
  ridge_alone: {name: Ridge alone}
  trees_alone: {name: Trees alone}
  floor_at_2: {name: "Blend, floor −2", meaning: Ridge and trees. No score counts under −2.}
  floor_at_4: {name: "Blend, floor −4", meaning: Ridge and trees. No score counts under −4.}
  mostly_ridge: {name: Mostly ridge}
  equal_weights: {name: Equal weights}
  stacker: {name: Learned weights}
  highest_rank: {name: Highest rank}
  with_probe: {name: With the probe}
  with_probe_floor_at_2: {name: "With the probe, floor −2"}
  with_more_probe: {name: With more of the probe}
  source_rate: {name: Published sample rate}
  seconds: {name: Length}
  codec: {name: Codec}
  source: {name: Publisher}
  language: {name: Language}
  corpus: {name: Set}
  roughness: {name: Sound quality}
  domain: {name: Kind of speech}
  meeting: {name: Meetings}
  el: {name: Greek}
  acted: {name: Acted}
  atypical: {name: Atypical speech}
  commercial: {name: Commercial voices}
  crowd: {name: Crowd-sourced}
  demo: {name: Research demos}
  enhanced: {name: Noise-suppressed, meaning: Real speech after a neural noise suppressor.}
  studio: {name: Read in a studio}
  web: {name: From the web}
  ar: {name: Arabic}
  de: {name: German}
  en: {name: English}
  es: {name: Spanish}
  fr: {name: French}
  hi: {name: Hindi}
  it: {name: Italian}
  ja: {name: Japanese}
  ko: {name: Korean}
  nl: {name: Dutch}
  pl: {name: Polish}
  pt: {name: Portuguese}
  ru: {name: Russian}
  zh: {name: Chinese}

sets:
  pool: {role: pool, subset: pool, corpus: &first {kind: excerpts, manifest: manifest.csv}}
  rare: {role: pool, subset: rare, corpus: *first}
  added: {role: pool, subset: pool, corpus: &added {kind: excerpts, manifest: additions.csv}}
  holdout: {role: pool, subset: holdout, corpus: *added}
  # Everyday real clips made synthetic, so that their channels occur in both classes.
  resynthesised:
    role: extra
    subset: pool
    corpus: *added
    sample: {real: 360}
    vocoding:
      vocoders: [griffin_lim, source_filter, lpc, parametric, spectral_filtering, concatenation]
  wild: {role: stress, subset: wild, corpus: *first}
  codec: {role: stress, subset: codec, corpus: *first, borderline: true}
folds: {holdout_sets: [holdout]}
breakdowns: [domain, language, codec, source_rate]
earlier_models: {release_0_2: release-0.2}

preparation: {window_seconds: 3, noise_floor_db: 50, cut_other_sounds: true, quiet_speech_db: 42}
# A clip's first twin has everyday degradations, and its second a phone line or a loudspeaker.
augmentation:
  weights:
    {noise: 2.5, tones: 2, tempo: 1.5, messenger: 1.5, hum: 1, suppression: 1, reverb: 1, codec: 1,
     band_limit: 0.75, babble: 0.5, music: 0.5, tilt: 0.5, gain: 0.5, speed: 0.5}
hard_augmentation:
  weights:
    {loudspeaker: 4, injection: 3.5, playback: 2, noise: 2, tones: 1.5, tempo: 1, babble: 0.5,
     music: 0.5, messenger: 0.5, suppression: 0.5, hum: 0.5, reverb: 0.5, codec: 0, band_limit: 0,
     tilt: 0, gain: 0}
  second_operation_probability: 0.25
perturbations:
  {noise: 800, injection: 800, playback: 500, unseen_room: 500, fan: 500, tempo: 500, beep: 300,
   hum: 300, mp3: 300}

encoder:
  {name: facebook/w2v-bert-2.0, revision: da985ba0987f70aaeb84a80f2851cfac8c697a7b, precision: int8}
detectors:
  ridge: {kind: ridge, layers: [4, 5], acoustic: null, penalty: 1, twins: 2}
  trees:
    {kind: handcrafted, twins: 2, trees: 400, leaves: 12, least_rows_in_leaf: 30, column_share: 0.2}
  # The reference recipe: one frozen layer's mean into logistic regression.
  probe: {kind: probe, layers: [3, 4, 5], extra_sets: []}
  attentive:
    kind: attentive
    layers: [3, 4, 5]
    twins: 2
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
