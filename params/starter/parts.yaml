'0':
  families: [piper]
  groups: [allison-smith, sphinx-librivox, vk5qi]
'1':
  families: [griffin-lim, unit-selection]
  groups: [edwin-veber, ivrvoice-ru, kseniya-buraya, msu-ru-nsh]
'2':
  families: [diphone]
  groups: [gabriela-pysna, jaroslav-tucek, paola-dal-zot, vit-musil]
'3':
  families: [world]
  groups: [fillets-nl-big, fillets-nl-small, krasimir-petkov]
'4':
  families: [espeak]
  groups: [joe-dalton, kiriaki-serafeim, tabbytha]
holdout:
  families: [kokoro, psola]
  groups: [carlo-flora, estefania-ortiz, june-wallack, paulk]
