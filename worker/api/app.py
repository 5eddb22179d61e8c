"""The API and the console, as one application."""

from fastapi import FastAPI

from worker import console
from worker.api.services import Services


def create_app(services: Services) -> FastAPI:
    app = FastAPI(title="MaxShapley", docs_url=None, redoc_url=None, openapi_url=None)
    app.state.services = services
    console.mount(app)
    return app
