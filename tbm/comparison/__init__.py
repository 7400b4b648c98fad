"""Trains and evaluates several configs under the same conditions, and renders the results as tables."""
