"""Frames as pixels: decoding, preprocessing, hashing and image quality checks."""
