"""A user's own recordings: a table, labelled folders, or a folder without labels."""

import pytest

from hearsay_core.audio.files import recordings
from hearsay_core.corpora import CorpusAbsentError
from hearsay_core.corpora.folders import Folders
from hearsay_core.corpora.table import Table
from hearsay_core.corpora.unlabeled import Unlabeled
from hearsay_core.errors import HearsayError

TABLE = Table(kind="table", path="clips.csv")


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def read_csv(folder, text):
    (folder / "clips.csv").write_text(text, encoding="utf-8")
    return TABLE.read(folder)


def test_audio_under_any_name_is_found_and_clutter_is_not(tmp_path):
    audio = ["a/b/take.v2", "a/call", "b.WAV", "film.mp4"]
    touch(tmp_path, *audio, "a/Thumbs.db", "notes.TXT", "._b.WAV", ".git/objects/ab")
    assert recordings(tmp_path) == [tmp_path / name for name in audio]


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "store/a.wav", "set/b.wav")
    (tmp_path / "set/linked").symlink_to(tmp_path / "store")
    (tmp_path / "set/again").symlink_to(tmp_path / "set")
    (tmp_path / "set/broken.wav").symlink_to(tmp_path / "gone.wav")
    found = recordings(tmp_path / "set")
    assert found == [tmp_path / "set" / name for name in ("b.wav", "broken.wav", "linked/a.wav")]


def test_a_file_is_not_a_folder(tmp_path):
    touch(tmp_path, "a.wav")
    with pytest.raises(HearsayError, match=r"Cannot list .*a\.wav"):
        recordings(tmp_path / "a.wav")


def test_a_table_gets_its_defaults(tmp_path):
    listing = read_csv(
        tmp_path,
        "path,label,generator,speaker,Codec\n"
        "my calls\\a.wav,bonafide,-,007,gsm\n../b.wav,SPOOF,xtts,NA,\n",
    )
    assert listing.clips.to_dict("list") == {
        "id": ["my calls\\a.wav", "../b.wav"],
        "path": [str(tmp_path / "my calls/a.wav"), str(tmp_path.parent / "b.wav")],
        "label": ["real", "fake"],
        "generator": ["", "xtts"],
        "family": ["", "xtts"],
        "speaker": ["007", "NA"],
        "group": ["007", ""],
        "subset": ["", ""],
        "codec": ["gsm", ""],
    }
    assert listing.notes == []
    assert TABLE.manifests(tmp_path) == [tmp_path / "clips.csv"]


def test_what_a_table_states_wins_over_the_defaults(tmp_path):
    clips = read_csv(
        tmp_path,
        "\ufeffMy recordings\n\nID;File Name;Label;Attack;Family;Speaker;Group;Split\n"
        f"one;{tmp_path / 'x/a.wav'};0;;;ann;studio;dev\n;b.wav;1;xtts2;xtts;;;\n",
    ).clips
    assert clips[["id", "family", "group", "subset"]].to_numpy().tolist() == [
        ["one", "", "studio", "dev"],
        ["b.wav", "xtts", "", ""],
    ]
    assert clips["path"][0] == str(tmp_path / "x/a.wav")


@pytest.mark.parametrize(
    ("text", "labels", "note"),
    [
        ("path\na b.wav\nc.wav\n", ["", ""], "no label column"),
        ("path,label\na.wav,\nb.wav,\n", ["", ""], "(2)"),
        ("path,label\na.wav,real\nb.wav,\n", ["real", ""], "b.wav on line 3"),
        ("path,label\na.wav,real\nb.wav,1\na.wav,0\n", ["real", "fake"], "a.wav on line 4"),
    ],
)
def test_unlabeled_and_repeated_rows_are_noted(tmp_path, text, labels, note):
    listing = read_csv(tmp_path, text)
    assert listing.clips["label"].tolist() == labels
    assert note in listing.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.wav,real\n./a.wav,fake\n", "path: a.wav on line 2, ./a.wav on line 3"),
        ("id,path\nx,a.wav\nx,b.wav\n", "id: x on line 2, x on line 3"),
        ("path,label\na.wav,real\n,fake\n", "no path on line 3"),
        ("path,label\na.wav,\nb.wav,maybe\n", "clips.csv has .* 'maybe' on line 3"),
        ("clip,label\na.wav,real\n", "no path column"),
    ],
)
def test_a_bad_table_is_refused_by_line(tmp_path, text, message):
    with pytest.raises(HearsayError, match=message):
        read_csv(tmp_path, text)


def test_one_speaker_in_two_spellings_is_one_group(tmp_path):
    listing = read_csv(
        tmp_path, "path,label,speaker\na,real,Jos\u00e9\nb,real,JOSE\u0301\nc,real,Jose\n"
    )
    assert listing.clips["group"].tolist() == ["Jos\u00e9", "Jos\u00e9", "Jose"]
    assert "on line 3" in listing.notes[0]


def test_folders_give_labels_speakers_and_generators(tmp_path):
    touch(tmp_path, "FAKE/b.mp3", "FAKE/xtts/ann/a.wav", "Real/Ann B/day 1/a.wav", "Real/c")
    touch(tmp_path, "Real/.DS_Store", "Real/notes.txt", "really/d.wav")
    listing = Folders(kind="folders", path=".").read(tmp_path)
    assert listing.clips[["id", "label", "family", "speaker", "group"]].to_numpy().tolist() == [
        ["FAKE/b.mp3", "fake", "", "", ""],
        ["FAKE/xtts/ann/a.wav", "fake", "xtts", "", ""],
        ["Real/Ann B/day 1/a.wav", "real", "", "Ann B", "Ann B"],
        ["Real/c", "real", "", "", ""],
    ]
    assert listing.notes == ["Files outside real/ and fake/ are left out (1): really/d.wav."]


def test_folders_under_other_names_are_refused(tmp_path):
    touch(tmp_path, "humans/a.wav")
    with pytest.raises(HearsayError, match=r"no recording under real/ or fake/.*humans/a\.wav"):
        Folders(kind="folders", path=".").read(tmp_path)


def test_an_unlabeled_set_is_named_by_relative_path(tmp_path, monkeypatch):
    touch(tmp_path, "calls/fake/a.wav", "calls/b")
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    clips = Unlabeled(kind="unlabeled", path="$CALLS").read(tmp_path / "study").clips
    assert clips["id"].tolist() == ["b", "fake/a.wav"]
    assert clips["path"].tolist() == [str(tmp_path / "calls" / name) for name in clips["id"]]
    assert set(clips["label"]) == {""}


def test_an_empty_variable_does_not_list_the_study_folder(tmp_path, monkeypatch):
    touch(tmp_path, "a.wav")
    monkeypatch.setenv("CALLS", "")
    with pytest.raises(CorpusAbsentError, match="CALLS"):
        Unlabeled(kind="unlabeled", path="${CALLS}").read(tmp_path)
