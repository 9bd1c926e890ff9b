"""Files that any player plays are decoded, and what is lost of them is placed on their clock."""

import io
import threading

import av
import numpy as np
import psutil
import pytest
import soundfile
from recordings import SPEECH, encoded

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode, read
from hearsay_core.audio.files import recordings
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.audio.prepare import Preparation
from hearsay_core.scoring.scan import scan_file

SECONDS = len(SPEECH) / RATE
CODECS = {
    "mp3": "libmp3lame",
    "adts": "aac",
    "mp4": "aac",
    "webm": "libopus",
    "ogg": "libopus",
    "flac": "flac",
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "caf": "pcm_s16be",
}


@pytest.fixture
def opened(tmp_path):
    def save_and_read(content, name="recording"):
        (tmp_path / name).write_bytes(content)
        return read(tmp_path / name)

    return save_and_read


@pytest.fixture
def whole(tmp_path):
    return lambda form: encoded(tmp_path / "whole", [SPEECH], form, CODECS[form]).read_bytes()


def saved(**options):
    file = io.BytesIO()
    soundfile.write(file, SPEECH, RATE, **{"format": "WAV"} | options)
    return file.getvalue()


@pytest.mark.parametrize("form", CODECS)
def test_a_whole_file_has_no_loss_and_a_cut_one_says_where_it_ends(form, whole, opened):
    content = whole(form)
    assert opened(content).losses == []
    cut = opened(content[: len(content) * 2 // 3])
    assert len(cut.samples) / RATE == pytest.approx(SECONDS * 2 / 3, abs=1.2)
    if form != "adts":  # A raw stream states no length.
        (loss,) = cut.losses
        assert (loss.cause, loss.start) == (
            "cut short",
            pytest.approx(len(cut.samples) / RATE, 0.01),
        )
        assert loss.end in (None, pytest.approx(SECONDS, abs=0.3))


@pytest.mark.parametrize("form", ["mp3", "adts", "mp4", "webm", "ogg", "flac"])
@pytest.mark.parametrize("filling", ["zeros", "noise"])
def test_damage_is_skipped_and_what_follows_keeps_its_time(form, filling, whole, opened):
    content = bytearray(whole(form))
    first, count = len(content) // 3, len(content) // 10
    junk = bytes(count) if filling == "zeros" else np.random.default_rng(0).bytes(count)
    content[first : first + count] = junk
    found = opened(content)
    assert len(found.samples) / RATE == pytest.approx(SECONDS, abs=0.3)
    assert {loss.cause for loss in found.losses} == {"damaged"}
    assert found.losses[0].start == pytest.approx(SECONDS / 3, abs=1.2)
    assert sum(loss.seconds for loss in found.losses) > 0.7 * SECONDS / 10


@pytest.mark.parametrize(
    ("change", "copies"),
    [
        (lambda mp3: mp3 + mp3, 2),
        (lambda mp3: mp3 + bytes(200_000), 1),
        (lambda mp3: mp3 + b"TAG" + bytes(125), 1),
        (lambda mp3: mp3[:20_000] + b"\x12" * 60 + mp3[20_060:], 1),
    ],
    ids=["joined", "padded", "tagged", "one frame"],
)
def test_an_untidy_mp3_loses_at_most_a_frame_or_two(change, copies, whole, opened):
    found = opened(change(whole("mp3")))
    assert len(found.samples) / RATE == pytest.approx(copies * SECONDS, abs=0.3)
    assert sum(loss.seconds for loss in found.losses) < 0.2


@pytest.mark.parametrize("stated", [0, 32_000, 0xFFFFFFFF, 0x7FFFF000])
def test_all_of_a_wav_is_read_whatever_size_its_header_gives(stated, opened):
    content = bytearray(saved())
    expected = opened(content).samples
    content[4:8] = content[40:44] = stated.to_bytes(4, "little")
    found = opened(content)
    assert np.array_equal(found.samples, expected) and not found.losses


@pytest.mark.parametrize(
    ("form", "mark", "size"),
    [
        ("AIFF", b"SSND", (32_008).to_bytes(4)),
        ("CAF", b"data", (32_004).to_bytes(8)),
    ],
)
def test_so_is_all_of_an_aiff_or_caf(form, mark, size, opened):
    content = bytearray(saved(format=form))
    field = content.index(mark) + 4
    content[field : field + len(size)] = size
    assert len(opened(content).samples) == len(SPEECH)


@pytest.mark.parametrize("head", [b"LIST" + (5000).to_bytes(4, "little"), b"ID3\3\0\0\0\0"])
def test_tags_after_a_wavs_sound_are_not_taken_for_sound(head, opened):
    assert len(opened(saved() + head + b"x" * 5000).samples) == len(SPEECH)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
def test_a_wav_of_any_depth_and_byte_order_gives_its_samples(subtype, endian, opened):
    content = saved(subtype=subtype, endian=endian)
    expected, _ = soundfile.read(io.BytesIO(content), dtype="float32")
    np.testing.assert_allclose(opened(content).samples, expected, atol=1e-7)


@pytest.mark.parametrize(
    ("suffix", "form", "codec", "rate"),
    [
        ("ul", "mulaw", "pcm_mulaw", 8000),
        ("AL", "alaw", "pcm_alaw", 8000),
        ("sln", "s16le", "pcm_s16le", 8000),
        ("sln16", "s16le", "pcm_s16le", 16_000),
        ("g722", "g722", "g722", 16_000),
    ],
)
def test_a_telephone_file_without_a_header_goes_by_its_suffix(suffix, form, codec, rate, tmp_path):
    samples = decode(encoded(tmp_path / f"a.{suffix}", [SPEECH], form, codec, rate))
    assert len(samples) == pytest.approx(len(SPEECH), abs=400)
    assert max(np.corrcoef(samples[lag:][:RATE], SPEECH[:RATE])[0, 1] for lag in range(30)) > 0.9


def test_content_comes_before_a_suffix(opened, tmp_path):
    assert len(opened(saved(), "a.ul").samples) == len(SPEECH)
    (tmp_path / "call.txt").write_bytes(saved())
    (tmp_path / "notes.txt").write_text("Not a recording.\n")
    assert recordings(tmp_path) == [tmp_path / "a.ul", tmp_path / "call.txt"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><html><body>Sign in</body></html>", "a web page"),
        (b'{"error": "not found"}', "text, not a recording"),
        (b"%PDF-1.4\n\xe2\xe3", "a PDF"),
        (bytes(9000), "zeros"),
    ],
)
def test_what_is_no_recording_says_what_it_is(content, said, opened):
    with pytest.raises(UnreadableError, match=said):
        opened(content, "a.mp3")


def test_the_packet_that_a_cut_breaks_counts_towards_what_is_missing(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, RATE)
    soundfile.write(path := tmp_path / "cut.flac", noise, RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 5])
    (loss,) = read(path).losses
    assert (loss.start, loss.end) == pytest.approx((0.256, 1))


def test_an_m4a_without_its_index_says_so(opened, tmp_path):
    content = encoded(tmp_path / "a", [SPEECH], "ipod", "aac").read_bytes()
    with pytest.raises(UnreadableError, match="without its index"):
        opened(content[: len(content) // 2])


def test_sound_that_ends_before_the_picture_is_not_cut_short(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        video, audio = file.add_stream("mpeg4", 2), file.add_stream("flac", RATE, layout="mono")
        video.codec_context.width = video.codec_context.height = 16
        sound = av.AudioFrame.from_ndarray(SPEECH[None, :RATE], "flt", "mono")
        sound.sample_rate, sound.pts = RATE, 0
        pictures = [av.VideoFrame(16, 16, "yuv420p") for _ in range(12)]
        for number, picture in enumerate(pictures):
            picture.pts = number
        for stream, frames in [(audio, [sound]), (video, pictures)]:
            for frame in [*frames, None]:
                file.mux(stream.encode(frame))
    assert read(tmp_path / "a.mkv").losses == []


def test_links_that_point_at_each_other_get_a_reason_each(tmp_path):
    (tmp_path / "a").symlink_to("b")
    (tmp_path / "b").symlink_to("a")
    problems = [scan_file(path, Preparation()).problem for path in recordings(tmp_path)]
    assert problems == ["a link that leads to no file"] * 2


def test_decoding_leaves_no_thread_behind(tmp_path):
    soundfile.write(tmp_path / "a.flac", SPEECH[:800], RATE)
    before = psutil.Process().num_threads() - threading.active_count()
    counts = [psutil.Process().num_threads() for _ in range(50) if len(decode(tmp_path / "a.flac"))]
    assert max(counts) - threading.active_count() <= before
