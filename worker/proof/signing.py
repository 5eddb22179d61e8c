"""The operator's Ed25519 key, and what it signs."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from worker.errors import Refused

_PEM = serialization.Encoding.PEM
_UNREADABLE = (OSError, ValueError, TypeError, UnsupportedAlgorithm)


def signed_form(summary: object) -> bytes:
    """One spelling, so that a signature outlives reformatting."""
    return json.dumps(summary, sort_keys=True, separators=(",", ":")).encode()


def is_signed(summary: bytes, signature: bytes, public_key: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public_key).verify(signature, summary)
    except (InvalidSignature, ValueError):
        return False
    return True


def private_key(file: Path) -> Ed25519PrivateKey:
    """Made, and readable by its owner alone, if the file is missing."""
    try:
        if not file.exists():
            _create(file)
        key = serialization.load_pem_private_key(file.read_bytes(), password=None)
    except _UNREADABLE as error:
        raise Refused(f"cannot use the signing key {file} ({type(error).__name__})") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise Refused(f"the signing key {file} is not an Ed25519 key")
    return key


def public_pem(public_key: bytes) -> str:
    key = Ed25519PublicKey.from_public_bytes(public_key)
    return key.public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def read_public_key(file: Path) -> bytes:
    with suppress(*_UNREADABLE):
        key = serialization.load_pem_public_key(file.read_bytes())
        if isinstance(key, Ed25519PublicKey):
            return key.public_bytes_raw()
    raise Refused(f"{file} is not an Ed25519 public key, as `maxshapley public-key` prints it")


def _create(file: Path) -> None:
    pem = Ed25519PrivateKey.generate().private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent) as draft:
        draft.write(pem)
        draft.flush()
        os.fsync(draft.fileno())
        # A link appears whole, and never replaces a key that another process has just made.
        with suppress(FileExistsError):
            os.link(draft.name, file)
