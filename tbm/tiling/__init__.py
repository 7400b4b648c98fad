"""Dividing a frame into tiles, and joining their detections."""
