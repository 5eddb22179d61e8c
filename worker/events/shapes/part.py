"""A place in an event's JSON, which names itself in a fault and never quotes what it holds."""

from collections.abc import Iterator
from itertools import count

from worker.errors import Park

# Within the limit on bytes an event can hold millions of items, which take seconds to walk.
MAX_ITEMS = 20_000


class Part:
    """False where the field is absent or null."""

    def __init__(self, value: object, path: str = "", walked: Iterator[int] | None = None) -> None:
        self.value = value
        self._path = path
        self._walked = walked or count(1)

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> "Part":
        if self.value is not None and not isinstance(self.value, dict):
            raise self.fault("must be an object")
        value = self.value.get(name) if self.value else None
        return Part(value, f"{self._path}.{name}".lstrip("."), self._walked)

    def holding(self, value: object) -> "Part":
        return Part(value, self._path, self._walked)

    def one_of(self, *names: str) -> "Part":
        """The field that goes by any of these names."""
        first, *others = [part for name in names if (part := self[name])] or [self[names[0]]]
        if others:
            raise first.fault(f"is ambiguous beside {others[0]._path}; keep one")
        return first

    def items(self) -> Iterator["Part"]:
        if not isinstance(self.value, list):
            raise self.fault("must be an array" if self else "is required")
        for position, value in enumerate(self.value):
            if next(self._walked) > MAX_ITEMS:
                raise self.fault(f"takes the event over the limit of {MAX_ITEMS:,} array items")
            yield Part(value, f"{self._path}[{position}]", self._walked)

    def blocks(self) -> Iterator["Part"]:
        """The items of a field that may also be absent, or plain text."""
        return self.items() if self and not isinstance(self.value, str) else iter(())

    def text(self, otherwise: str = "must be a string") -> str:
        if not isinstance(self.value, str):
            raise self.fault(otherwise if self else "is required")
        return self.value

    def label(self) -> str:
        """The text of a field that can be done without."""
        return self.value if isinstance(self.value, str) else ""

    def is_text_block(self) -> bool:
        return self["type"].label() in ("", "text", "input_text", "output_text")

    def prose(self, between: str = "") -> str:
        """A message's content: a string, or the text blocks of an array."""
        texts = (block["text"].text() for block in self.blocks() if block.is_text_block())
        return self.label() or between.join(texts)

    def fault(self, cause: str) -> Park:
        return Park(f"{self._path}: {cause}")
