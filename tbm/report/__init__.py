"""Rendering of results as overlays, HTML pages, JSON and CSV. Metrics are computed in `tbm.evaluation`."""
