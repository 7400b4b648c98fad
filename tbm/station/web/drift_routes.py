"""The routes for drift. Their docstrings appear on /docs."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter

from tbm.station.sinks.drift import DriftMonitor


def create_drift_router(monitor: DriftMonitor) -> APIRouter:
    router = APIRouter()

    @router.get("/drift")
    def get_drift() -> dict[str, Any]:
        """The `warnings` as text, and for each view and measure its recent `value`, `limit` and `margin`."""
        return {"warnings": monitor.warnings, "indicators": [asdict(indicator) for indicator in monitor.indicators]}

    @router.post("/drift/reset")
    def reset_drift() -> dict[str, Any]:
        """Learns the baselines of the anomaly score and the reject rate again, from the next frames."""
        monitor.reset_baselines()
        return get_drift()

    return router
