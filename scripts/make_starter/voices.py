"""Text-to-speech: each engine turns a sentence into 16 kHz samples."""

from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from kokoro_onnx.tokenizer import Tokenizer
from onnxruntime import InferenceSession
from piper import PiperVoice

from .sound import RATE, decode, run

PIPER_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
KOKORO_REVISION = "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
KOKORO_RATE = 24_000

VOICES = {
    "piper": {"en": ["ljspeech", "john"]},
    "kokoro": {"es": ["ef_dora", "em_alex"], "fr": ["ff_siwis"], "it": ["if_sara", "im_nicola"]},
    "espeak": {language: [language, f"{language}+f3"] for language in ("ca", "da", "el", "ro")},
    "diphone": {"cs": ["czech_dita", "czech_machac"], "it": ["lp_diphone", "pc_diphone"]},
    "unit-selection": {"ru": ["msu_ru_nsh_clunits"]},
    "hts": {"ca": ["upc_ca_ona_hts"], "en": ["cmu_us_slt_arctic_hts"]},
    "clustergen": {"en": ["awb", "rms"]},
}
"""The voices of each family, by language."""

FESTIVAL_ENCODINGS = {"ca": "latin1", "cs": "latin2", "en": "ascii", "it": "latin1", "ru": "utf8"}


def speak(family: str, voice: str, language: str, text: str, kokoro_voices: Path) -> np.ndarray:
    if family == "piper":
        chunks = list(_piper(voice).synthesize(text))
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        return soxr.resample(samples, chunks[0].sample_rate, RATE)
    if family == "kokoro":
        return _speak_kokoro(kokoro_voices / f"{voice}.bin", language, text)
    if family == "espeak":
        return decode(run(["espeak-ng", "-v", voice, "--stdout"], text.encode()))
    with NamedTemporaryFile(suffix=".wav") as wav:
        if family == "clustergen":
            run(["flite", "-voice", voice, "-t", text, "-o", wav.name])
        else:
            command = ["text2wave", "-eval", f"(voice_{voice})", "-o", wav.name]
            run(command, text.encode(FESTIVAL_ENCODINGS[language]))
        return decode(Path(wav.name).read_bytes())


@cache
def _piper(voice: str) -> PiperVoice:
    name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    model, config = (
        hf_hub_download("rhasspy/piper-voices", file, revision=PIPER_REVISION)
        for file in (name, f"{name}.json")
    )
    return PiperVoice.load(model, config)


@cache
def _kokoro() -> tuple[InferenceSession, Tokenizer]:
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    model = hf_hub_download(repository, "onnx/model.onnx", revision=KOKORO_REVISION)
    return InferenceSession(model), Tokenizer()


def _speak_kokoro(voice_file: Path, language: str, text: str) -> np.ndarray:
    session, tokenizer = _kokoro()
    tokens = tokenizer.tokenize(
        tokenizer.phonemize(text, "fr-fr" if language == "fr" else language)
    )
    # A voice file holds one style vector for each length of input.
    style = np.fromfile(voice_file, np.float32).reshape(-1, 1, 256)[len(tokens)]
    inputs = {"input_ids": [[0, *tokens, 0]], "style": style, "speed": np.ones(1, np.float32)}
    return soxr.resample(session.run(None, inputs)[0].ravel(), KOKORO_RATE, RATE)
