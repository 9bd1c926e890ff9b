"""The short cut for plain WAV files gives what FFmpeg gives."""

import io

import numpy as np
import pytest
import soundfile

from hearsay_core.audio import decode


def write(path, count, rate, channels=1, **options):
    samples = np.random.default_rng(count).integers(-(2**15), 2**15, (count, channels), np.int16)
    samples[::7] = 0
    soundfile.write(path, samples, rate, **options)
    return path


def assert_read_as_ffmpeg_does(path):
    found, expected = decode.read(path), decode.read(io.BytesIO(path.read_bytes()))
    assert found.samples.tobytes() == expected.samples.tobytes()
    assert found[1:] == expected[1:]


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 22_050, 24_000, 44_100, 48_000, 192_000])
@pytest.mark.parametrize("seconds", [0.01, 0.5, 3.217])
def test_a_plain_wav_gives_the_same_bits_without_ffmpeg(tmp_path, monkeypatch, rate, seconds):
    path = write(tmp_path / "clip.wav", round(rate * seconds), rate)
    assert_read_as_ffmpeg_does(path)
    monkeypatch.setattr(decode, "open_audio", lambda _: pytest.fail("FFmpeg was set up"))
    decode.read(path)


@pytest.mark.parametrize(
    "options", [{"channels": 2}, {"subtype": "PCM_24"}, {"subtype": "ULAW"}, {"format": "FLAC"}]
)
def test_other_files_are_left_to_ffmpeg(tmp_path, options):
    assert_read_as_ffmpeg_does(write(tmp_path / "clip.wav", 8000, 16_000, **options))


def test_tags_after_the_samples_are_not_read_as_sound(tmp_path):
    path = write(tmp_path / "clip.wav", 8000, 16_000)
    path.write_bytes(path.read_bytes() + b"JUNK\4\0\0\0loud")
    assert len(decode.decode(path)) == 8000
