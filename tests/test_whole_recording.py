"""``likely_real`` is said of a whole file: every track, channel and passage counts."""

import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from recordings import PREPARATION, SPEECH, encoded, marked, marker_scorer, talk

import hearsay_core
from hearsay_core.audio import RATE
from hearsay_core.audio.prepare import Preparation
from hearsay_core.cli import main
from hearsay_core.errors import HearsayError
from hearsay_core.scoring import storage
from hearsay_core.scoring.decision import decide
from hearsay_core.scoring.readings import Scored

OTHER = talk(12, first=20)
CALL = talk(45)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, own_journal):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(storage, "load", lambda _: marker_scorer())


@pytest.fixture
def details(tmp_path):
    def of(recording):
        if isinstance(recording, np.ndarray):
            soundfile.write(tmp_path / "a.wav", recording, RATE, "FLOAT")
            recording = tmp_path / "a.wav"
        hearsay_core.score(recording, json="details")
        return json.loads((tmp_path / "details" / f"{recording.name}.json").read_text())

    return of


def by_channel(found):
    return [(one["track"], one["channel"], one["verdict"]) for one in found["channels"]]


def test_a_real_call_is_cleared_with_nothing_left_out(details):
    found = details(CALL)
    assert (found["verdict"], found["passages"], found["closer_looks"]) == ("likely_real", [], [])
    assert (found["unscored"], found["unscored_seconds"]) == ([], 0)


@pytest.mark.parametrize("start", [0, 10.2, 19.6, 30.9, 39])
def test_a_passage_is_flagged_and_located(start, details):
    found = details(marked(CALL, start, start + 6))
    (passage,) = found["passages"]
    assert found["verdict"] == passage["verdict"] == "likely_synthetic"
    assert [passage["start"], passage["end"]] == pytest.approx([start, start + 6], abs=1.5)


def test_every_passage_is_listed(details):
    found = details(marked(marked(CALL, 5, 11), 31, 38))
    assert [one["start"] for one in found["passages"]] == pytest.approx([5, 31], abs=1.5)


def test_a_passage_too_weak_to_accuse_still_rules_likely_real_out(details, monkeypatch):
    monkeypatch.setattr(storage, "load", lambda _: marker_scorer(synthetic=2.5))
    found = details(marked(CALL, 20, 26))
    assert found["verdict"] == found["passages"][0]["verdict"] == "uncertain"
    assert "stands out" in found["reason"]


def test_a_fake_on_the_second_track_is_found(details, tmp_path):
    found = details(encoded(tmp_path / "a.mp4", [SPEECH, marked(OTHER)], "mp4", "aac"))
    assert by_channel(found) == [(1, "1", "likely_real"), (2, "2", "likely_synthetic")]
    assert found["verdict"] == "likely_synthetic" and "track 2" in found["reason"]


def test_a_track_that_cannot_be_decoded_is_named_and_the_file_is_not_cleared(details, tmp_path):
    path = encoded(tmp_path / "a.mka", [SPEECH, OTHER], "matroska", "flac")
    path.write_bytes(b"A_WHAT".join(path.read_bytes().rsplit(b"A_FLAC", 1)))
    found = details(path)
    assert by_channel(found) == [(1, "1", "likely_real")]
    assert found["verdict"] == "uncertain" and "all of track 2" in found["reason"]


@pytest.mark.parametrize("preparation", [PREPARATION, Preparation(window_seconds=3)])
def test_a_quiet_voice_on_its_own_channel_is_scored_while_the_other_speaks(
    preparation, details, monkeypatch
):
    monkeypatch.setattr(storage, "load", lambda _: marker_scorer(preparation))
    found = details(np.column_stack([SPEECH, marked(OTHER) / 63]))
    assert by_channel(found) == [(1, "1", "likely_real"), (1, "2", "likely_synthetic")]


@pytest.mark.parametrize(("preparation", "gain"), [(PREPARATION, 500), (Preparation(), 100)])
def test_speech_too_faint_to_score_is_said_and_not_cleared(preparation, gain, details, monkeypatch):
    monkeypatch.setattr(storage, "load", lambda _: marker_scorer(preparation))
    found = details(np.concatenate([SPEECH, OTHER / gain]))
    faint = [one for one in found["unscored"] if one["may_hold_speech"]]
    assert found["verdict"] == "uncertain" and "speech too faint" in found["reason"]
    assert [faint[0]["start"], faint[-1]["end"]] == pytest.approx([12, 24], abs=1.5)


def test_a_few_words_on_a_channel_of_their_own_count(details):
    words = np.zeros_like(CALL)
    words[20 * RATE : 21 * RATE] = marked(OTHER[RATE : 2 * RATE])
    assert details(np.column_stack([CALL, words]))["verdict"] != "likely_real"


def test_speech_that_two_windows_share_is_scored(details):
    spaced = np.concatenate([SPEECH[: 3 * RATE], np.zeros(12 * RATE), SPEECH[-3 * RATE :]])
    first = details(spaced)["windows"][0]["start"]
    middle = round((first + 9) * RATE)
    spaced[middle - 6000 : middle + 6000] = SPEECH[8000:20_000]
    found = details(spaced)
    assert any(one["start"] < first + 8.7 and first + 9.3 < one["end"] for one in found["windows"])
    assert found["verdict"] == "likely_real"


def test_a_recording_that_was_cut_short_is_scored_but_not_cleared(details, tmp_path):
    path = encoded(tmp_path / "cut.wav", [SPEECH], "wav", "pcm_s16le")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    found = details(path)
    assert found["verdict"] == "uncertain" and found["llr"] < found["real_below"]
    assert found["reason"].endswith("not scored: 0:06.0 to 0:12.0 (cut short)")
    assert found["unscored_seconds"] == pytest.approx(6, abs=0.1)


def test_a_lost_frame_is_said_and_changes_no_verdict(details, tmp_path):
    path = encoded(tmp_path / "joined.mp3", [SPEECH], "mp3", "libmp3lame")
    path.write_bytes(path.read_bytes() * 2)
    found = details(path)
    assert found["verdict"] == "likely_real" and "s at 0:12." in found["reason"]


def test_a_beep_is_said_and_changes_no_verdict(details):
    beep = np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE) / 10
    found = details(np.concatenate([beep, SPEECH]))
    assert found["verdict"] == "likely_real" and "tones, music" in found["reason"]


def decided(llrs):
    windows = [
        Scored("1", 3 * n, 3 * n + 3, 3, "wideband", {"fused": v}) for n, v in enumerate(llrs)
    ]
    return decide(windows, marker_scorer(), 0.02)


def test_one_window_keeps_its_score():
    assert decided([1.5]).deciding.llr == 1.5


@pytest.mark.parametrize("windows", [2, 10, 100, 1000])
def test_length_alone_accuses_nobody(windows):
    rng = np.random.default_rng(0)
    verdicts = [decided(rng.normal(-3.5, 1.5, windows)).verdict for _ in range(20)]
    assert "likely_synthetic" not in verdicts
    assert verdicts.count("likely_real") >= 16


LISTS = {
    "plain.txt": "in/a b.wav\r\n\r\nin/gone.wav\r\nin/c,d.wav\r\n",
    "quoted.LST": '\ufeff"in/a b.wav"\n"in/gone.wav"\n"in/c,d.wav"\n',
    "titled.csv": "Case 7\n\nId;Path;Note\n1;in/a b.wav;x\n2;in/gone.wav;\n3;in/c,d.wav;y\n",
    "key.tsv": "in/a b.wav\treal\nin/gone.wav\treal\nin/c,d.wav\tfake\n",
}


@pytest.fixture
def two_files(tmp_path):
    (tmp_path / "case/in").mkdir(parents=True)
    soundfile.write(tmp_path / "case/in/a b.wav", SPEECH[: 3 * RATE], RATE)
    soundfile.write(tmp_path / "case/in/c,d.wav", marked(SPEECH[: 3 * RATE]), RATE)
    return tmp_path / "case"


@pytest.mark.parametrize("name", LISTS)
def test_a_list_or_table_stands_for_its_files(name, two_files):
    (two_files / name).write_text(LISTS[name], encoding="utf-8", newline="")
    rows = hearsay_core.score(two_files / name)
    assert rows["filename"].tolist() == ["in/a b.wav", "in/gone.wav", "in/c,d.wav"]
    assert rows["verdict"].tolist() == ["likely_real", "unreadable", "likely_synthetic"]


def test_a_lists_names_cannot_lead_details_out_of_their_folder(two_files, tmp_path):
    (two_files / "list.txt").write_text(f"../case/in/a b.wav\n{two_files}/in/c,d.wav\n")
    hearsay_core.score(two_files / "list.txt", json="out/details")
    written = list(tmp_path.rglob("*.json"))
    assert len(written) == 2 and all(tmp_path / "out/details" in path.parents for path in written)


def test_a_note_is_no_list(two_files):
    (two_files / "notes.txt").write_text("Calls from Monday.\n")
    with pytest.raises(HearsayError, match="lists no file that exists"):
        hearsay_core.score(two_files / "notes.txt")
    rows = hearsay_core.score(sorted(two_files.iterdir()))
    assert rows["reason"].tolist()[-1] == "text, not a recording"


def test_a_terminal_gets_an_overview_and_a_file_the_table(two_files, capsys, monkeypatch):
    (two_files / "in/\x1b[2J.wav").touch()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setitem(os.environ, "COLUMNS", "80")
    assert main(["score", "case/in", "--out", "scores.tsv"]) == 1
    shown = capsys.readouterr().out
    rows = [line for line in shown.splitlines() if ".wav" in line]
    assert [row.split("  ")[0] for row in rows] == ["c,d.wav", "a b.wav", "\\x1b[2J.wav"]
    assert (
        len(
            {
                row.index(word)
                for row, word in zip(rows, ["likely", "likely", "unread"], strict=True)
            }
        )
        == 1
    )
    assert "3 files: 1 likely_synthetic, 1 likely_real, 1 unreadable." in shown
    assert max(map(len, shown.splitlines())) <= 80 and "\t" not in shown
    assert len(pd.read_csv("scores.tsv", sep="\t")) == 3
