"""Telling whether two texts are copies, in any script."""

import re

import numpy as np

# Texts are copies when this part of their 8-byte runs, taken together, stands in both.
# Above a half, so that a page which joins two texts is not a copy of each.
COPY_RESEMBLANCE = 0.55
_SKETCH_SIZE = 256
_RUN_BYTES = 8
_NOT_WORD = re.compile(r"\W+")
_ASCII_NOT_WORD = bytes(code for code in range(128) if _NOT_WORD.match(chr(code)))
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MARKS = 4096


class Sketch:
    """A sample of a text's runs of bytes, drawn alike for every text."""

    __slots__ = ("_marks", "_runs", "_unmarked")

    def __init__(self, text: str) -> None:
        # The pattern alone would do the same, in ten times as long.
        letters = text.casefold().encode().translate(None, _ASCII_NOT_WORD)
        if not letters.isascii():
            letters = _NOT_WORD.sub("", letters.decode()).encode()
        letters = letters.ljust(_RUN_BYTES)
        mixed = np.ndarray(len(letters) - _RUN_BYTES + 1, ">u8", letters, strides=1) * _MIXER
        mixed.sort()
        is_new = np.empty(len(mixed), dtype=bool)
        is_new[0] = True
        np.not_equal(mixed[1:], mixed[:-1], out=is_new[1:])
        self._runs = mixed[is_new][:_SKETCH_SIZE]

        # A bit for each run, which bounds how many two sketches share.
        marks = np.zeros(_MARKS, dtype=bool)
        marks.put(self._runs.view(np.uint16)[2::4] % _MARKS, True)
        self._marks = int.from_bytes(np.packbits(marks).tobytes())
        self._unmarked = len(self._runs) - self._marks.bit_count()

    def resembles(self, other: "Sketch") -> bool:
        most_shared = (self._marks & other._marks).bit_count() + self._unmarked
        if most_shared < COPY_RESEMBLANCE * len(self._runs):
            return False
        _, counts = np.unique(np.concatenate([self._runs, other._runs]), return_counts=True)
        sample = counts[:_SKETCH_SIZE]
        return bool(np.count_nonzero(sample > 1) >= COPY_RESEMBLANCE * len(sample))
