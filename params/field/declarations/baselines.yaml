kind: addendum
why: Would either of the two recipes known beforehand have done better than the rule?
cost: as_scored
replace_by: 0.01
candidates:
  reference: {members: [probe]}
  averaged_pair: {members: [whisper_layers, wav2vec2_layers]}
