"""Keep every core busy: windows of many files are scored in batches while others are decoded."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from hearsay_core import parallel
from hearsay_core.audio.decode import UnreadableError
from hearsay_core.audio.prepare import Preparation
from hearsay_core.scoring import windows
from hearsay_core.scoring.judgement import Judgement, judge
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.survey import Survey, survey
from hearsay_core.scoring.verdicts import FAR
from hearsay_core.scoring.windows import Reading, Readings, Span, Window

_WINDOWS_A_BATCH = 4
_Read = tuple[Span, Reading]


def judge_files(
    paths: Iterable[Path],
    scorer: Scorer,
    far: float = FAR,
    known: Readings | None = None,
    on_window: Callable[[Span], object] = lambda _: None,
) -> Iterator[Judgement]:
    """Yield each file's judgement, in order."""
    preparation = scorer.preparation

    def read(batch: list[Window | Survey]) -> list[_Read | Survey]:
        cuts = [item for item in batch if isinstance(item, Window)]
        found = iter(windows.read(cuts, scorer.model, preparation, known))
        return [(item.span, next(found)) if isinstance(item, Window) else item for item in batch]

    surveys = parallel.each(partial(survey, preparation=preparation), paths)
    readings: list[_Read] = []
    for batch in parallel.each(read, _batches(_items(surveys, preparation))):
        for item in batch:
            if isinstance(item, Survey):
                yield judge(item, readings, scorer, far)
                readings = []
            else:
                readings.append(item)
                on_window(item[0])


def _items(surveys: Iterable[Survey], preparation: Preparation) -> Iterator[Window | Survey]:
    """Yield each file's windows, and then its survey to close it."""
    for surveyed in surveys:
        try:
            yield from windows.cut(surveyed, preparation)
        except UnreadableError as error:
            surveyed = replace(surveyed, tracks=(), problem=str(error))
        yield replace(surveyed, held=())  # Judgements keep their surveys.


def _batches(items: Iterable[Window | Survey]) -> Iterator[list[Window | Survey]]:
    batch: list[Window | Survey] = []
    count = 0
    for item in items:
        batch.append(item)
        count += isinstance(item, Window)
        if count == _WINDOWS_A_BATCH:
            yield batch
            batch, count = [], 0
    yield batch
