"""Keep every core busy: windows of many files are scored in batches while others are decoded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from hearsay_core import parallel
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.scoring import FAR, readings, windows
from hearsay_core.scoring.judgement import Judgement, Progress, closer_looks, judge
from hearsay_core.scoring.readings import Reading, Readings
from hearsay_core.scoring.scan import Scan, scan_file
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.windows import Span, Window

_ITEMS_A_BATCH = 4


def judge_files(
    paths: Iterable[Path],
    scorer: Scorer,
    far: float = FAR,
    known: Readings | None = None,
    on_window: Callable[[], object] = lambda: None,
) -> Iterator[Judgement]:
    """Yield each file's judgement, in order. Windows that are ``known`` are not scored again."""

    def read_batch(batch: list[Window | Progress]) -> list[tuple[Span, Reading] | Progress]:
        found = iter(
            readings.read([one for one in batch if isinstance(one, Window)], scorer, known)
        )
        return [(one.span, next(found)) if isinstance(one, Window) else one for one in batch]

    def read_pass(
        files: Iterable[Progress], plan: Callable[[Progress], list[Span]]
    ) -> Iterator[Progress]:
        found: list[tuple[Span, Reading]] = []
        for batch in parallel.each(read_batch, _batches(_items(files, plan))):
            for item in batch:
                if isinstance(item, Progress):
                    yield replace(item, passes=(*item.passes, found))
                    found = []
                else:
                    found.append(item)
                    on_window()

    def end_to_end(file: Progress) -> list[Span]:
        return [
            one for sound in file.scan.sounds for one in windows.spans(sound, scorer.preparation)
        ]

    scans = parallel.each(partial(scan_file, preparation=scorer.preparation), paths)
    files = read_pass(map(Progress, scans), end_to_end)
    for file in read_pass(files, partial(closer_looks, scorer=scorer)):
        yield judge(file, scorer, far)


def _items(
    files: Iterable[Progress], plan: Callable[[Progress], list[Span]]
) -> Iterator[Window | Progress]:
    """Yield each file's windows, and then the file itself to close it."""
    for file in files:
        try:
            spans = plan(file)
            for track in file.scan.tracks:
                yield from windows.cut(track, spans)
        except UnreadableError as error:
            file = replace(file, scan=Scan(file.scan.path, problem=str(error)))
        yield file


def _batches(items: Iterator[Window | Progress]) -> Iterator[list[Window | Progress]]:
    while batch := list(islice(items, _ITEMS_A_BATCH)):
        yield batch
