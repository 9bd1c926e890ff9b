kind: sweep
why: >-
  The paper reports its three systems apart, and so does this study. This sweep only settles which
  of them, or their mean, stands as the study's rule.
cost: asvspoof5
select_on: [clean, injection, playback]
tie: 0.01
candidates:
  resnet_cot_alone: {members: [resnet_cot]}
  nes2net_alone: {members: [nes2net]}
  llgf_alone: {members: [llgf]}
  mean: {members: [resnet_cot, llgf, nes2net]}
