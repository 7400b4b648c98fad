"""Decoders: from a network's output arrays to `Defects`, in NumPy."""
