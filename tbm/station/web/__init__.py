"""The HTTP API and the pages: a FastAPI client of `StationService`."""
