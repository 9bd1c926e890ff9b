"""The real speakers, and the sentences that text-to-speech reads. CREDITS.md names the authors."""

import gzip
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from .sound import Codec, decode, stretches

G722 = Codec("g722", 16_000, 64_000)
GSM = Codec("gsm", 8_000)
NARROW = Codec("pcm", 8_000)
WIDE = Codec("pcm", 16_000)


@dataclass(frozen=True)
class Speaker:
    """One person, and where their recordings lie under the unpacked packages' usr/share."""

    name: str
    language: str
    codec: Codec
    package: str
    licence: str
    pattern: str


def _asterisk(name: str, language: str, licence: str) -> Speaker:
    # These initials select spoken prompts, and leave out tones and jokes.
    pattern = f"asterisk/sounds/{language}_*/[cpqv]*-*.g722"
    return Speaker(name, language, G722, f"asterisk-core-sounds-{language}-g722", licence, pattern)


def _prompts(name: str, language: str, codec: Codec, package: str, licence: str) -> Speaker:
    pattern = f"asterisk/sounds/{language}*/[cpqv]*-*.{'gsm' if codec == GSM else 'wav'}"
    return Speaker(name, language, codec, f"asterisk-prompt-{package}", licence, pattern)


def _fillets(name: str, language: str, files: str) -> Speaker:
    codec = {"cs": Codec("vorbis", 22_050, 40_222), "nl": Codec("vorbis", 22_050, 66_666, 2)}
    pattern = f"games/fillets-ng/sound/*/{language}/{files}.ogg"
    package = f"fillets-ng-data-{language}"
    return Speaker(name, language, codec[language], package, "GPL-2.0-only", pattern)


def _tuxpaint(name: str, language: str, bit_rate: int = 160_000, channels: int = 2) -> Speaker:
    # Other people recorded the letters and numbers, which lie under symbols/.
    pattern = f"tuxpaint/stamps/[!s]*/**/*_desc_{language}.ogg"
    codec = Codec("vorbis", 44_100, bit_rate, channels)
    return Speaker(name, language, codec, "tuxpaint-stamps-default", "GPL-2.0-or-later", pattern)


def _radio_amateur(name: str) -> Speaker:
    return Speaker(name, "en", NARROW, "codec2-examples", "LGPL-2.1-only", f"codec2/wav/{name}.wav")


SPEAKERS = {
    speaker.name: speaker
    for speaker in [
        _asterisk("allison-smith", "en", "CC-BY-SA-3.0"),
        _asterisk("june-wallack", "fr", "CC-BY-SA-3.0"),
        _asterisk("carlo-flora", "it", "CC-BY-3.0"),
        _asterisk("ivrvoice-ru", "ru", "CC-BY-3.0"),
        _prompts("paola-dal-zot", "it", NARROW, "it-menardi-wav", "CC-BY-SA-3.0-IT"),
        _prompts("armelle-desjardins", "fr", GSM, "fr-armelle", "LicenseRef-Armelle"),
        _prompts("july-jimenez", "es", GSM, "es-co", "GPL-2.0-only"),
        # The game's credits tie only these three Czech parts to an actor.
        _fillets("gabriela-pysna", "cs", "*-m-*"),
        _fillets("vit-musil", "cs", "*-v-*"),
        _fillets("jaroslav-tucek", "cs", "kd-*"),
        _fillets("fillets-nl-small", "nl", "*-m-*"),
        _fillets("fillets-nl-big", "nl", "*-v-*"),
        _tuxpaint("kseniya-buraya", "be"),
        _tuxpaint("krasimir-petkov", "bg"),
        _tuxpaint("pere-pujal", "ca", 80_000, channels=1),
        _tuxpaint("joe-dalton", "da"),
        _tuxpaint("kiriaki-serafeim", "el", 96_000, channels=1),
        _tuxpaint("estefania-ortiz", "es"),
        _tuxpaint("paulk", "fr"),
        _tuxpaint("tabbytha", "ro"),
        _tuxpaint("edwin-veber", "ru", 128_000),
        Speaker(
            "sphinx-librivox",
            "en",
            Codec("mp3", 22_050, 64_000),
            "pocketsphinx-testdata",
            "BSD-2-Clause",
            "pocketsphinx/test/data/librivox/*.wav",
        ),
        _radio_amateur("vk5qi"),
        _radio_amateur("ve9qrp"),
        Speaker(
            "msu-ru-nsh",
            "ru",
            WIDE,
            "festvox-ru",
            "LicenseRef-Festvox",
            "festival/voices/russian/*/wav/*.wav",
        ),
    ]
}


def utterances(share: Path, speaker: Speaker) -> Iterator[np.ndarray]:
    """Yield one stretch from each distinct recording, and only then what is left of them."""
    paths = sorted(share.glob(speaker.pattern))
    random.Random(speaker.name).shuffle(paths)
    seen: set[bytes] = set()
    leftovers: list[Iterator[np.ndarray]] = []
    for path in paths:
        if speaker.codec.name == "vorbis" and _bit_rate(path) != speaker.codec.bit_rate:
            continue  # Recorded on another occasion, perhaps by someone else.
        samples = decode(path.read_bytes(), {".g722": "g722", ".gsm": "gsm"}.get(path.suffix))
        if samples.tobytes() not in seen:
            seen.add(samples.tobytes())
            found = stretches(samples)
            yield from islice(found, 1)
            leftovers.append(found)
    yield from chain(*leftovers)
    raise SystemExit(f"Too little speech of {speaker.name} in {share / speaker.pattern}")


def _bit_rate(path: Path) -> int | None:
    with av.open(path) as container:
        return container.streams.audio[0].bit_rate


def text_source(language: str) -> Speaker:
    """Return the speaker whose package supplies a language's sentences."""
    return next(speaker for speaker in SPEAKERS.values() if _has_script(speaker, language))


def _has_script(speaker: Speaker, language: str) -> bool:
    return speaker.language == language and speaker.package.startswith(tuple(_SCRIPTS))


_SCRIPTS = {
    "asterisk-core": ("doc/asterisk-core-sounds-{0}/core-sounds-{0}.txt.gz", r"^[\w-]+: (.+)"),
    "fillets": ("games/fillets-ng/script/*/dialogs_{0}.lua", r'^dialogStr\("(.+)"\)'),
    "tuxpaint": ("tuxpaint/stamps/**/*.txt", r"^{0}\.utf8=(.+)"),
}
"""By package name: the files that hold its script, and the pattern of a line."""


def sentences(share: Path, language: str) -> Iterator[str]:
    """Yield distinct sentences of plain words that take about three seconds to say."""
    package = text_source(language).package
    files, line = next(script for name, script in _SCRIPTS.items() if package.startswith(name))
    found: set[str] = set()
    for path in share.glob(files.format(language)):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        found.update(re.findall(line.format(language), data.decode(errors="replace"), re.MULTILINE))
    plain = sorted(text for text in found if re.fullmatch(r"([^\W\d_]|[ ,']){32,70}[.!?]?", text))
    random.Random(language).shuffle(plain)
    yield from plain
    raise SystemExit(f"Too few sentences in {share / files.format(language)}")
