"""The hashes that seal postings. Ledgers and publishers hold them, so they must never change."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from hashlib import sha256

from orjson import dumps

SIZE = 32
GENESIS = bytes(SIZE)


def commitment(salt: str, value: object) -> str:
    """Binds to the value. Without the salt, not even a right guess can be confirmed."""
    return sha256(dumps([salt, value])).hexdigest()


def leaf_hash(shown: object, commitments: list[str]) -> bytes:
    return sha256(b"\0" + dumps([shown, commitments])).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Tree:
    """A Merkle tree over hashes that stand end to end. An odd one out moves up unchanged."""

    def __init__(self, leaves: bytes) -> None:
        self._levels = [leaves]
        while len(level := self._levels[-1]) > SIZE:
            paired = len(level) - len(level) % (2 * SIZE)
            pairs = (level[at : at + 2 * SIZE] for at in range(0, paired, 2 * SIZE))
            nodes = (node_hash(pair[:SIZE], pair[SIZE:]) for pair in pairs)
            self._levels.append(b"".join(nodes) + level[paired:])
        self.root = self._levels[-1]

    def leaf(self, index: int) -> bytes:
        return self._levels[0][index * SIZE : (index + 1) * SIZE]

    def path(self, index: int) -> list[str]:
        steps = []
        for level in self._levels:
            start = (index ^ 1) * SIZE
            if sibling := level[start : start + SIZE]:
                steps.append(step("L" if index & 1 else "R", sibling))
            index //= 2
        return steps


def step(side: str, sibling: bytes) -> str:
    return side + b64encode(sibling).decode()


def climb(leaf: bytes, path: Sequence[str]) -> bytes:
    """The root that this path leads to."""
    for taken in path:
        sibling = b64decode(taken[1:], validate=True)
        if len(sibling) != SIZE or taken[0] not in "LR":
            raise ValueError("not a step of a path")
        leaf = node_hash(sibling, leaf) if taken[0] == "L" else node_hash(leaf, sibling)
    return leaf
