# Spectra-AASIST (lab260/Spectra-AASIST on the Hugging Face hub). UNTESTED: these settings are
# checked for form only, and the model itself has not been run with them.
#
# 1. In the study's folder:
#      hf download lab260/Spectra-AASIST model.py config.json model.safetensors \
#        --local-dir spectra-aasist
# 2. Read spectra-aasist/model.py. Naming it below runs it, and it downloads
#    facebook/wav2vec2-xls-r-300m.
# 3. Paste this block into the study.
detectors:
  spectra:
    kind: pretrained
    # Its training data is undisclosed, so there is no trained_on, and it may only lower a score.
    fusion: suppress
    model:
      python: spectra-aasist/model.py:SpectraAASIST
      checkpoint: {name: ./spectra-aasist}
      outputs: [synthetic, real]
      sample_rate: 16000
      pre_emphasis: 0.97
      window_samples: 64600
      # The model card repeats a short clip. The original HEARSAY system used zeros.
      padding: repeat
      # The model card scores one window. These two are the original HEARSAY system's.
      hop_samples: 32300
      most_windows: 16
