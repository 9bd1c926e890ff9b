"""Write the starter corpus's audio and manifest, and print its parts as YAML."""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path

import yaml
from tqdm import tqdm

from . import plan
from .clips import Clip, Studio
from .sound import store
from .speakers import SPEAKERS


def make_clips(studio: Studio) -> Iterator[tuple[str, Clip]]:
    """Yield every clip of the plan with its subset."""
    pool = [line for lines in plan.PARTS.values() for line in lines]
    for subset, lines in {"pool": pool, "stress": plan.STRESS, "unseen": plan.UNSEEN}.items():
        for name, family, count in lines:
            speaker = SPEAKERS[name]
            for _ in range(count):
                real, fake = studio.cut(studio.real(speaker), studio.fake(speaker, family))
                if subset != "unseen":
                    yield subset, real
                yield subset, fake

    test = [(SPEAKERS[name], family) for name, family, count in plan.TEST for _ in range(count)]
    random.Random(0).shuffle(test)
    for speaker, maker in test:
        yield "test", studio.cut(studio.fake(speaker, maker) if maker else studio.real(speaker))[0]


def manifest_row(clip_id: str, subset: str, clip: Clip) -> dict[str, str]:
    truth = {
        "label": "fake" if clip.family else "real",
        "generator": clip.generator,
        "family": clip.family,
        "speaker": clip.voice,
        "group": "" if clip.family else clip.voice,
    }
    return {
        "id": clip_id,
        "path": f"audio/{clip_id}.ogg",
        **(dict.fromkeys(truth, "") if subset == "test" else truth),
        "subset": subset,
        "language": clip.beside.language,
        "codec": str(clip.beside.codec),
        "source": clip.origin.package,
        "licence": clip.origin.licence,
    }


def write_corpus(studio: Studio, folder: Path) -> None:
    clips = list(tqdm(make_clips(studio), unit=" clips"))
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    for old in folder.glob("audio/*.ogg"):
        old.unlink()
    rows = []
    for number, (subset, clip) in enumerate(clips):
        rows.append(manifest_row(f"{subset}-{number:03}", subset, clip))
        store(clip.samples, folder / rows[-1]["path"])
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="folder with the unpacked Debian packages")
    parser.add_argument("kokoro_voices", type=Path, help="the voices folder of kokoro-js")
    parser.add_argument("out", type=Path, help="folder for audio/ and manifest.csv")
    arguments = parser.parse_args()
    write_corpus(Studio(arguments.packages / "usr/share", arguments.kokoro_voices), arguments.out)
    parts = {
        part: {
            "families": sorted({family for _, family, _ in lines}),
            "groups": sorted({speaker for speaker, _, _ in lines}),
        }
        for part, lines in plan.PARTS.items()
    }
    print(yaml.safe_dump(parts, default_flow_style=None, width=100), end="")


if __name__ == "__main__":
    main()
