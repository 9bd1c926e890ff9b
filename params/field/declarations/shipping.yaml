kind: sweep
why: >-
  Which rule ships? People will score noisy recordings and phone calls, so those count as much as
  clean audio.
cost: as_scored
select_on: [clean, noise, injection]
admit_within: {clean: 0.05}
tie: 0.01
candidates:
  trees_alone: {members: [handcrafted]}
  ridge_alone: {members: [ridge]}
  mean_of_two: {members: [ridge, handcrafted]}
  mean_of_three: {members: &three [ridge, handcrafted, handcrafted_clean]}
  half_ridge: {members: {ridge: 2, handcrafted: 1, handcrafted_clean: 1}}
  stacker: {combine: stacker, members: *three}
  rank_blend: {combine: rank_blend, members: *three}
  lowest_rank: {combine: rank_min, members: *three}
  highest_rank: {combine: rank_max, members: *three}
  cascade: {combine: cascade, members: [handcrafted, ridge]}
  suppressed:
    combine: rank_blend
    members: [ridge, handcrafted]
    suppress: [{detector: handcrafted_clean, below_share_of_fakes: 0.01}]
