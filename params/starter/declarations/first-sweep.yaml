kind: sweep
why: Does the handcrafted detector add anything to the probe, and how are they best joined?
cost: as_scored
select_on: [clean, noise]
admit_within: {clean: 0.1}
tie: 0.01
candidates:
  probe_alone: {members: [probe]}
  mean_llr: {members: [probe, handcrafted]}
  blend_20: {combine: rank_blend, members: {probe: 0.8, handcrafted: 0.2}}
  blend_50: {combine: rank_blend, members: [probe, handcrafted]}
  lowest_rank: {combine: rank_min, members: [probe, handcrafted]}
  highest_rank: {combine: rank_max, members: [probe, handcrafted]}
  cascade: {combine: cascade, members: [probe, handcrafted]}
  stacker: {combine: stacker, members: [probe, handcrafted]}
  suppressed:
    combine: rank_blend
    members: [probe]
    suppress: [{detector: handcrafted, below_share_of_fakes: 0.01}]
