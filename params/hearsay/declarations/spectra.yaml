# Not declared: it needs the opt-in detector `spectra`. Add that to study.yaml, then declare this.
kind: addendum
why: >-
  The original's step E: may Spectra-AASIST, whose training data is undisclosed, lower a score? Its
  limit applies to the calibrated log-likelihood ratio, where the original's was on the raw margin.
cost: brief
select_on: [noise, mp3, telephone]
admit_within: {clean: 0.01}
replace_by: 0.01
candidates:
  E:
    combine: rank_blend
    members: {probe: 0.8, handcrafted: 0.2}
    suppress: [&spectra {detector: spectra, below: -3}]
  E_F:
    combine: rank_blend
    members: {probe: 0.8, handcrafted: 0.2}
    suppress: [*spectra, {detector: attentive, below_share_of_fakes: 0.01}]
  A3_10_E:
    combine: rank_blend
    members: {probe: 0.7, handcrafted: 0.2, attentive: 0.1}
    suppress: [*spectra]
  A3_20_E:
    combine: rank_blend
    members: {probe: 0.6, handcrafted: 0.2, attentive: 0.2}
    suppress: [*spectra]
