"""Who goes where. A line is (real speaker, generator family, count).

In the pool and the stress set, a line gives that many real clips and as many fakes. Each fake has
the language, the codec and the length of one real clip.
"""

Line = tuple[str, str, int]

PARTS: dict[str, list[Line]] = {
    "0": [
        ("allison-smith", "piper", 14),
        ("sphinx-librivox", "piper", 7),
        ("vk5qi", "piper", 4),
    ],
    "1": [
        # The unit-selection voice is built from msu-ru-nsh's recordings, so they share a part.
        ("msu-ru-nsh", "unit-selection", 7),
        ("ivrvoice-ru", "unit-selection", 7),
        ("edwin-veber", "griffin-lim", 7),
        ("kseniya-buraya", "griffin-lim", 7),
    ],
    "2": [
        ("gabriela-pysna", "diphone", 7),
        ("vit-musil", "diphone", 7),
        ("jaroslav-tucek", "diphone", 6),
        ("paola-dal-zot", "diphone", 8),
    ],
    "3": [
        ("fillets-nl-small", "world", 9),
        ("fillets-nl-big", "world", 9),
        ("krasimir-petkov", "world", 9),
    ],
    "4": [
        ("joe-dalton", "espeak", 9),
        ("kiriaki-serafeim", "espeak", 9),
        ("tabbytha", "espeak", 9),
    ],
    "holdout": [
        ("june-wallack", "kokoro", 4),
        ("june-wallack", "psola", 4),
        ("carlo-flora", "kokoro", 4),
        ("carlo-flora", "psola", 4),
        ("estefania-ortiz", "kokoro", 5),
        ("estefania-ortiz", "psola", 2),
        ("paulk", "kokoro", 3),
        ("paulk", "psola", 4),
    ],
}

STRESS: list[Line] = [
    ("ve9qrp", "hts", 6),
    ("pere-pujal", "hts", 7),
    ("armelle-desjardins", "codec2", 6),
    ("july-jimenez", "codec2", 6),
]

UNSEEN: list[Line] = [
    ("ve9qrp", "clustergen", 8),
    ("armelle-desjardins", "lpc", 4),
    ("july-jimenez", "lpc", 4),
]
"""Only the fakes are kept."""

TEST: list[tuple[str, str | None, int]] = [
    ("pere-pujal", None, 7),
    ("armelle-desjardins", None, 5),
    ("july-jimenez", None, 5),
    ("pere-pujal", "espeak", 1),
    ("pere-pujal", "hts", 1),
    ("pere-pujal", "world", 1),
    ("armelle-desjardins", "griffin-lim", 1),
    ("armelle-desjardins", "psola", 1),
    ("july-jimenez", "griffin-lim", 1),
    ("july-jimenez", "codec2", 1),
]
"""Single clips, real where no family is named. No speaker is in the pool."""
