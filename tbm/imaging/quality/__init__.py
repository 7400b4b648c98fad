"""Image quality checks: a detector finds nothing in a badly captured frame, so such a frame must not be OK."""
