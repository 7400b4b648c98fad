"""Verdict sinks. `base` defines the interface."""
