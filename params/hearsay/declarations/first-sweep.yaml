kind: sweep
why: >-
  The original's first sweep, A to D. It chose on In-the-Wild; here perturbed inner clips take that
  set's place, so that no stress set has a say.
cost: brief
select_on: [noise, mp3, telephone]
admit_within: {clean: 0.03}
tie: 0.01
candidates:
  A_0: {combine: rank_blend, members: [probe]}
  A_10: {combine: rank_blend, members: {probe: 0.9, handcrafted: 0.1}}
  A_20: {combine: rank_blend, members: {probe: 0.8, handcrafted: 0.2}}
  A_30: {combine: rank_blend, members: {probe: 0.7, handcrafted: 0.3}}
  A_40: {combine: rank_blend, members: {probe: 0.6, handcrafted: 0.4}}
  A_50: {combine: rank_blend, members: {probe: 0.5, handcrafted: 0.5}}
  B_min: {combine: rank_min, members: [probe, handcrafted]}
  B_max: {combine: rank_max, members: [probe, handcrafted]}
  C: {combine: cascade, members: [probe, handcrafted], band: [0.4, 0.9]}
  D: {combine: stacker, members: [probe, handcrafted], shrink: 0.5}
