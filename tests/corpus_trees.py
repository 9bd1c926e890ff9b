"""Small trees in the layouts that the public corpora ship in. Every row is made up.

Each function builds a corpus under ``root`` and returns the folder for its ``path`` setting.
``write_audio(path)`` writes one clip, into a folder that exists. ``speakers`` is the number of
voices, and ``clips`` the clips of each voice, once as real speech and once for each generator.
"""

from itertools import product

DIFFSSD_LJ = ["diffgan_tts", "grad_tts", "pro_diff", "wavegrad2"]
DIFFSSD_CLONERS = ["elevenlabs", "openvoicev2", "playht", "unit_speech", "xtts_v2", "your_tts"]
MLAAD_MODELS = [
    ("en", "tts_models/en/ljspeech/vits", "VITS"),
    ("en", "Edge TTS (neural)", "unknown"),
    ("de", "facebook/mms-tts-deu", "VITS"),
    ("de", "suno/bark", "Bark"),
]


def _clip(path, write_audio):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_audio(path)


def _text(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _trials(attacks, speakers, clips):
    """Yield a number, a voice, an attack (None for real speech) and an ASVspoof label."""
    rows = product([None, *attacks], range(speakers), range(clips))
    for number, (attack, voice, _) in enumerate(rows):
        yield number, voice, attack, "spoof" if attack else "bonafide"


def ljspeech(root, write_audio, chapters=2, clips=2):
    root = root / "LJSpeech-1.1"
    names = [f"LJ{c + 1:03}-{n + 1:04}" for c, n in product(range(chapters), range(clips))]
    for name in names:
        _clip(root / "wavs" / f"{name}.wav", write_audio)
    _text(root / "metadata.csv", [f'{name}|"An open quote|"An open quote' for name in names])
    return root


def librispeech(root, write_audio, speakers=2, clips=2, subsets=("dev-clean", "test-clean")):
    root = root / "LibriSpeech"
    for speaker, (subset, _) in enumerate(product(subsets, range(speakers)), start=100):
        chapter = root / subset / str(speaker) / "7"
        names = [f"{speaker}-7-{number:04}" for number in range(clips)]
        for name in names:
            _clip(chapter / f"{name}.flac", write_audio)
        _text(chapter / f"{speaker}-7.trans.txt", [f"{name} SOME WORDS" for name in names])
    return root


def diffssd(root, write_audio, speakers=2, clips=2):
    """The fakes, and a split table that also names the first clip of the two trees above."""
    root = root / "DiffSSD"
    voices = [(generator, "") for generator in DIFFSSD_LJ] + [
        (generator, f"speaker_{100 + voice}/")
        for generator, voice in product(DIFFSSD_CLONERS, range(speakers))
    ]
    lines = [
        "filename,method_name,category,source,set,target",
        "real_speech/ljspeech/LJ001-0001.wav,ljspeech,real,real,train,0",
        "real_speech/librispeech/dev-clean/100/7/100-7-0000.flac,librispeech,real,real,val,0",
    ]
    for (generator, voice), number in product(voices, range(clips)):
        ending = {"elevenlabs": ".mp3", "playht": ".mp3", "openvoicev2": "_en-au.wav"}
        name = f"generated_speech/{generator}/{voice}sentence_{number}"
        name += ending.get(generator, ".wav")
        unseen = generator in ("diffgan_tts", "playht", "unit_speech")
        subset = "test" if unseen else ("train", "val", "test")[number % 3]
        _clip(root / name, write_audio)
        lines.append(f"{name},{generator},pretrained,opensource,{subset},1")
    _text(root / "train_val_test_splits.csv", lines)
    return root


def in_the_wild(root, write_audio, speakers=2, clips=2):
    root = root / "release_in_the_wild"
    lines = ["file,speaker,label"]
    for number, voice, attack, _ in _trials(["unknown"], speakers, clips):
        _clip(root / f"{number}.wav", write_audio)
        lines.append(f"{number}.wav,Public Figure {voice},{'spoof' if attack else 'bona-fide'}")
    _text(root / "meta.csv", lines)
    return root


def mlaad(root, write_audio, clips=2, models=MLAAD_MODELS):
    root = root / "MLAAD"
    for language, model, architecture in models:
        folder = f"fake/{language}/{model.replace('/', '_')}"
        lines = [
            "path|original_file|language|is_original_language|duration|training_data|model_name"
            "|architecture|transcript"
        ]
        for number in range(clips):
            _clip(root / folder / f"book_{number}.wav", write_audio)
            lines.append(
                f"./{folder}/book_{number}.wav|en_US/book_{number}.wav|{language}|True|3.0|unknown"
                f'|{model}|{architecture}|"An open quote | and a pipe'
            )
        _text(root / folder / "meta.csv", lines)
    return root


def asvspoof19(root, write_audio, speakers=2, clips=1):
    root = root / "LA"
    parts = {"train.trn": range(1, 7), "dev.trl": range(1, 7), "eval.trl": range(7, 20)}
    for index, (part, attacks) in enumerate(parts.items()):
        subset = part.partition(".")[0]
        lines = []
        for number, voice, attack, label in _trials([f"A{n:02}" for n in attacks], speakers, clips):
            name = f"LA_{subset[0].upper()}_{number:07}"
            _clip(root / f"ASVspoof2019_LA_{subset}/flac/{name}.flac", write_audio)
            lines.append(f"LA_{index}{voice:03} {name} - {attack or '-'} {label}")
        _text(root / f"ASVspoof2019_LA_cm_protocols/ASVspoof2019.LA.cm.{part}.txt", lines)
    _clip(root / "ASVspoof2019_LA_dev/flac/LA_D_A1000000.flac", write_audio)  # Enrolment: no key.
    return root


def asvspoof21(root, write_audio, track="la", speakers=2, clips=1):
    """One track's audio, with its key in ``keys/`` beside it."""
    track = track.upper()
    audio = root / f"ASVspoof2021_{track}_eval"
    attacks, codecs = {
        "LA": (["A07", "A16"], ["none", "alaw"]),
        "DF": (["A07", "Task1-team20"], ["nocodec", "low_mp3"]),
    }[track]
    lines = []
    rows = product(["eval", "progress", "hidden"], codecs, _trials(attacks, speakers, clips))
    for number, (subset, codec, (_, voice, attack, label)) in enumerate(rows):
        name = f"{track}_E_{number:07}"
        _clip(audio / "flac" / f"{name}.flac", write_audio)
        ending = f"{label} {'only_speech' if subset == 'hidden' else 'notrim'} {subset}"
        if track == "LA":
            rest = f"{'-' if codec == 'none' else 'ita_tx'} {attack or 'bonafide'} {ending}"
        else:
            source = "vcc2020" if attack == "Task1-team20" else "asvspoof"
            rest = f"{source} {attack or '-'} {ending} unknown - - - -"
        lines.append(f"LA_2{voice:03} {name} {codec} {rest}")
    _text(root / f"keys/{track}/CM/trial_metadata.txt", lines)
    return audio


def asvspoof5(root, write_audio, speakers=2, clips=1):
    root = root / "ASVspoof5"
    for key, audio, attacks, codecs in [
        ("train", "flac_T", range(1, 9), ["- -"]),
        ("dev.track_1", "flac_D", range(9, 11), ["- -"]),
        ("eval.track_1", "flac_E_eval", range(17, 19), ["- 0", "C01 2", "C04 1", "C07 3"]),
    ]:
        letter, lines = key[0].upper(), []
        rows = product(codecs, _trials([f"A{n:02}" for n in attacks], speakers, clips))
        for number, (codec, (_, voice, attack, label)) in enumerate(rows):
            name = f"{letter}_{number:010}"
            _clip(root / audio / f"{name}.flac", write_audio)
            made_by = f"AC1 {attack}" if attack else "- bonafide"
            lines.append(f"{letter}_{voice:04} {name} F {codec} - {made_by} {label} -")
        _text(root / f"ASVspoof5.{key}.tsv", lines)
    return root


def spoofceleb(root, write_audio, speakers=2, clips=1):
    root = root / "spoofceleb"
    parts = {"train": ["a01", "a02"], "development": ["a06"], "evaluation": ["a15", "a16"]}
    for index, (subset, attacks) in enumerate(parts.items()):
        lines = ["file,speaker,attack"]
        for attack, voice, number in product(["a00", *attacks], range(speakers), range(clips)):
            speaker = f"id1{index}{voice:03}"
            name = f"{attack}/{speaker}/video-{number:05}-001.flac"
            _clip(root / "flac" / subset / name, write_audio)
            lines.append(f"{name},{speaker},{attack}")
        _text(root / "metadata" / f"{subset}.csv", lines)
    return root


def realworld(root, write_audio, speakers=2, clips=1):
    """Return the manifest, which is what this corpus's ``path`` names."""
    lines = ["path,label,presentation,generator,speaker"]
    rows = product(["injection", "playback"], _trials(["tts_a", "tts_b"], speakers, clips))
    for presentation, (number, voice, attack, _) in rows:
        name = f"calls/{presentation}_{number}.wav"
        _clip(root / "realworld" / name, write_audio)
        label = "fake" if attack else "real"
        lines.append(f"{name},{label},{presentation},{attack or ''},caller_{voice}")
    _text(root / "realworld/manifest.csv", lines)
    return root / "realworld/manifest.csv"
