kind: addendum
why: >-
  The original's addendum, A3 and F, without Spectra-AASIST: does the attentive head earn a place,
  as a member or as a suppressor?
cost: brief
select_on: [noise, mp3, telephone]
admit_within: {clean: 0.03}
replace_by: 0.01
candidates:
  A3_10: {combine: rank_blend, members: {probe: 0.7, handcrafted: 0.2, attentive: 0.1}}
  A3_20: {combine: rank_blend, members: {probe: 0.6, handcrafted: 0.2, attentive: 0.2}}
  F:
    combine: rank_blend
    members: {probe: 0.8, handcrafted: 0.2}
    suppress: [{detector: attentive, below_share_of_fakes: 0.01}]
