"""What a file says about itself: its format and its tags."""

import re
from pathlib import Path

from hearsay_core.audio.opening import open_audio, unknown_codec
from hearsay_core.evidence.finding import Finding

NAME = "container"

# Tools whose name is also a person's or a common word (Polly, Piper, Bark) need a second word.
_SYNTHESIS = re.compile(
    r"(?<![a-z])("
    r"eleven ?labs|play ?ht|resemble ai|murf ai|wellsaid|speechify|naturalreader|balabolka"
    r"|(amazon|aws) polly|azure (ai )?speech|notebooklm|uberduck|fakeyou|voicevox|coqui (tts|ai)"
    r"|espeak|tacotron|fastspeech|wavenet|openvoice|cosyvoice|(g|x|style|chat)?tts"
    r"|text ?(to|2) ?speech|speech synthes(is|i[sz]er)|voice (clone|cloning|conversion)"
    r"|(synthetic|synthesi[sz]ed|cloned|ai) (speech|voice)|ai generated"
    r"|(generated|made|created) (by|with) ai|trainedalgorithmicmedia|aigc"
    r")(?![a-z])"
)
_MOST_TAGS = 40
_MOST_CHARACTERS = 200


def inspect(path: Path) -> Finding:
    """Read the header, and flag a tag that mentions speech synthesis or a tool for it."""
    with open_audio(path) as (file, _):
        tracks = file.streams.audio
        decoder = next((one for one in tracks if one.codec_context), tracks[0]).codec_context
        if decoder is None:
            raise unknown_codec()
        tags = [*file.metadata.items(), *(tag for one in tracks for tag in one.metadata.items())]
        measurements = {
            "format": file.format.long_name,
            "codec": decoder.codec.canonical_name,
            "lossy": decoder.codec.lossy or decoder.codec.name in ("pcm_mulaw", "pcm_alaw"),
            "sample_rate": decoder.sample_rate,
            "channels": decoder.channels,
            "bit_rate": decoder.bit_rate or None,
            "tags": {_shown(key): _shown(text) for key, text in tags[:_MOST_TAGS]},
        }
    words = " | ".join(re.sub(r"[\W_]+", " ", f"{key} {text}".lower()) for key, text in tags)
    mentions = sorted({match[0] for match in _SYNTHESIS.finditer(words)})
    if mentions:
        sentence = f"A tag mentions “{mentions[0]}”, though anyone can write or remove a tag."
    else:
        said = "no tag holds a known term for speech synthesis" if tags else "has no tags"
        sentence = (
            f"The file is {measurements['codec']} at {measurements['sample_rate']} Hz and {said}."
        )
    return Finding(NAME, bool(mentions), measurements | {"mentions": mentions}, sentence)


def _shown(text: str) -> str:
    """PyAV keeps bytes that are not UTF-8 as surrogates, which no page or file could hold."""
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()
