"""The web console."""

from fastapi import FastAPI


def mount(app: FastAPI) -> None:
    """Add the console's pages."""
