"""Scout, the default detector, in plain torch."""
