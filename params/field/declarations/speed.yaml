kind: addendum
why: >-
  An encoder in 8-bit arithmetic takes half the time. It ships if the rule is no more than 0.01 worse
  for it, on clean audio and on the mean of the three conditions that chose the rule.
cost: as_scored
select_on: [clean, noise, injection]
admit_within: {clean: 0.01}
replace_by: -0.01
candidates:
  mean_of_two_int8: {members: [ridge_int8, handcrafted]}
