import numpy as np
import pandas as pd
import pytest
import soundfile
import tiny

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.files import recordings
from hearsay_core.audio.gate import find_speech
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.audio.prepare import Preparation, band_match, prepare, rms
from hearsay_core.audio.speech import SpeechDetector
from hearsay_core.errors import HearsayError
from hearsay_core.evidence import examine
from hearsay_core.scoring.inputs import check_outputs
from hearsay_core.scoring.scan import scan_file
from hearsay_core.study.inventory import inventory

DEFAULT = Preparation()


def tone(hertz, rate=RATE, seconds=1):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)).astype(np.float32)


@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_any_rate_and_channel_count_keeps_pitch_level_and_duration(tmp_path, rate, channels):
    samples = np.tile(tone(440, rate, seconds=2)[:, None], channels)
    decoded = decode(tiny.write_clip(tmp_path / "tone.wav", samples, rate))
    assert decoded.dtype == np.float32
    np.testing.assert_allclose(decoded[200:-200], tone(440, seconds=2)[200:-200], atol=1e-3)


def test_a_voice_in_one_channel_is_kept(tmp_path):
    samples = np.column_stack([np.zeros(RATE), tone(440)])
    decoded = decode(tiny.write_clip(tmp_path / "right.wav", samples))
    np.testing.assert_allclose(decoded, tone(440) / 2, atol=1e-4)


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.99), (1, 1, -1, -1), (0, 1, -1)])
def test_channels_that_would_cancel_are_turned_over(tmp_path, gains):
    samples = tiny.voice(0)
    path = tiny.write_clip(tmp_path / "a.wav", np.outer(samples, gains))
    np.testing.assert_allclose(decode(path), samples * np.abs(gains).mean(), atol=1e-4)
    assert rms(decode(path, plain_average=True)) < rms(samples) / 100
    assert examine(path, ["compression"])[0].flagged is False  # Silence would not be judged.


@pytest.mark.parametrize(
    "mixing",
    [[[1, 1]], [[1, -0.5]], [[1, -0.001]], [[1, 0], [0, 1]], [[1, 0.3, -0.5], [0.2, 1, 0.9]]],
    ids=["the same", "half cancelled", "leakage", "two speakers", "three channels"],
)
def test_any_other_file_decodes_to_exactly_the_average_of_its_channels(tmp_path, mixing):
    voices = np.column_stack([tiny.voice(seed) for seed in range(len(mixing))])
    path = tiny.write_clip(tmp_path / "a.wav", voices @ np.array(mixing))
    assert np.array_equal(decode(path), soundfile.read(path, dtype="float32")[0].mean(axis=1))


def test_a_codec_that_ffmpeg_lacks_is_named_everywhere(tmp_path):
    path = tiny.write_clip(tmp_path / "clips/a.wav", tone(440))
    content = bytearray(path.read_bytes())
    content[20:22] = (0x1234).to_bytes(2, "little")  # The header's number for the codec.
    path.write_bytes(content)
    assert recordings(path.parent) == [path]
    study = tiny.write_study(tmp_path, {"encoder": None, "detectors": {"probe": None}})
    (row,) = inventory(study, pd.Series([str(path)])).itertuples()
    assert row.reason == "unknown codec"
    assert scan_file(path, DEFAULT).problem == row.problem
    assert all(row.problem in finding.sentence for finding in examine(path))
    with pytest.raises(HearsayError, match="not written over"):
        check_outputs([("table", path)], [])


def test_a_file_without_samples_is_refused(tmp_path):
    with pytest.raises(UnreadableError, match="no samples"):
        decode(tiny.write_clip(tmp_path / "empty.wav", np.zeros(0)))


@pytest.mark.parametrize("seconds", [0.7, 3])
@pytest.mark.parametrize(("gain", "before", "after"), [(0.02, 0, 0), (1, RATE, 0), (5, 123, 4567)])
def test_level_and_edge_silence_change_nothing(seconds, gain, before, after):
    samples = tiny.voice(0, seconds=seconds)
    changed = prepare(np.pad(samples * gain, (before, after)), DEFAULT)
    np.testing.assert_allclose(changed, prepare(samples, DEFAULT), atol=1e-5)
    assert rms(changed) == pytest.approx(0.1)


def test_the_band_match_has_71_taps_no_delay_and_its_stated_attenuation():
    impulse = np.zeros(201, np.float32)
    impulse[100] = 1
    assert list(np.flatnonzero(band_match(impulse, DEFAULT))[[0, -1]]) == [65, 135]

    def gain_db(hertz):
        return 20 * np.log10(rms(band_match(tone(hertz), DEFAULT)[100:-100]) / rms(tone(hertz)))

    assert abs(gain_db(6900)) < 0.1 and gain_db(7600) < -44


def test_a_long_clip_is_cropped_by_its_seed_and_a_short_one_is_not_padded():
    samples = tiny.voice(0, seconds=12)
    first, again, other = (prepare(samples, DEFAULT, np.random.default_rng(n)) for n in (0, 0, 1))
    assert len(first) == len(other) == 8 * RATE
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert len(prepare(samples[: 4 * RATE], DEFAULT)) == pytest.approx(4 * RATE, abs=20)


@pytest.mark.parametrize(
    ("samples", "reason", "problem"),
    [
        (np.zeros(2 * RATE, np.float32), "silent", "silent"),
        (tiny.voice(0, seconds=0.05), "too short", "only 0.05 s long"),
        (tone(440, seconds=2), "too little speech", "only 0.00 s of speech"),
    ],
)
def test_what_holds_no_speech_is_named(samples, reason, problem):
    assert find_speech(samples, DEFAULT) == (0, reason, problem)


def test_real_speech_is_found_at_any_level_and_in_any_blocks():
    samples = decode(tiny.REPOSITORY / "params/starter/audio/pool-000.ogg")
    assert find_speech(samples, DEFAULT).reason == find_speech(samples / 50, DEFAULT).reason == ""
    detector = SpeechDetector()
    in_blocks = np.concatenate([detector.feed(block) for block in np.array_split(samples, 7)])
    np.testing.assert_allclose(in_blocks, SpeechDetector().feed(samples), atol=1e-5)


def test_tags_that_are_not_utf8_do_not_stop_decoding(tmp_path):
    path = tmp_path / "tagged.wav"
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        file.title = "cafe!"
        file.write(np.full(RATE, 0.25))
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert decode(path).tolist() == [0.25] * RATE
