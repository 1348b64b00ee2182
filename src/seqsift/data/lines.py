"""Plain lines: one sequence on each. Blank lines are skipped."""

from dataclasses import replace

import numpy as np

from seqsift.data.events import Events
from seqsift.data.layout import sample_of
from seqsift.data.lists import ARROWS, events_of_lists, separator_question, split_items
from seqsift.data.source import Source
from seqsift.data.words import split_words
from seqsift.kernels.words import ENDS_SEQUENCE, LINE_END

_OTHER_SPACES = "\u00a0\u202f\u3000"  # no-break and ideographic: they divide items in a cell too


def read_lines(source: Source, separator: str | None) -> Events:
    if separator not in (None, " "):
        rows = (split_items(line, separator) for line in source.text.decode().split("\n"))
        return events_of_lists(filter(None, rows))
    if separator is None:
        lines = [line for line in sample_of(source.text).split("\n") if line.strip()]
        for arrow in ARROWS:
            if 2 * sum(f" {arrow} " in line for line in lines) > len(lines):
                raise source.error(f"the items {separator_question(arrow)}")
    text = source.text
    for space in () if text.isascii() else _OTHER_SPACES:
        text = text.replace(space.encode(), b" ")
    words = split_words(text)
    vocabulary, meanings = words.vocabulary(np.arange(1, len(words.spellings)))
    meanings[LINE_END] = ENDS_SEQUENCE
    events, _ = words.events(vocabulary, meanings, in_baskets=False)
    return replace(events, offsets=events.offsets[np.diff(events.offsets, prepend=-1) > 0])
