"""Trains a model directory from labelled frames. Needs the `train` extra."""
