"""The notes that estimates carry, and their numbering as footnotes."""

NOT_SIGNIFICANT = "noise"
"""The whole note of a difference that the sample cannot tell from zero."""
_JOINT = "; "
_PLAIN_WORDS = {
    "few clusters": "Fewer than ten generator families, groups or voices stand behind this "
    "figure, so its interval is itself uncertain.",
    "resampled singly": "Some clips name no source. The interval treats them as independent, "
    "and may be too narrow.",
    "voices are resampled": "These clips have one known source at most, so the interval says "
    "nothing about other sources.",
    "unresolved": "There are too few clips or errors to pin this figure down. Its interval "
    "allows for errors that the sample could hide.",
}


def join_notes(*notes: str) -> str:
    """Make one note of several, leaving out the empty ones."""
    return _JOINT.join(note for note in notes if note)


def in_plain_words(note: str) -> str:
    """Put a sentence for readers in place of each part of a note that has one."""
    sentences = [
        next((plain for mark, plain in _PLAIN_WORDS.items() if mark in part), part)
        for part in note.split(_JOINT)
    ]
    return join_notes(*sentences)


class Footnotes:
    """Numbers notes in the order in which a table or a page first shows them.

    >>> footnotes = Footnotes()
    >>> footnotes.mark("few clusters"), footnotes.mark(join_notes("unresolved", "few clusters"))
    ('[1]', '[1,2]')
    >>> footnotes.lines()
    ['[1] few clusters', '[2] unresolved']
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, note: str) -> str:
        """Return what to print beside a figure with this note; nothing for an empty note."""
        if not note:
            return ""
        numbers = set()
        for part in note.split(_JOINT):
            if part not in self._numbers:
                self._numbers[part] = len(self._numbers) + 1
            numbers.add(self._numbers[part])
        return f"[{','.join(map(str, sorted(numbers)))}]"

    def lines(self) -> list[str]:
        """Return the footnotes that were marked so far."""
        return [f"[{number}] {note}" for note, number in self._numbers.items()]
