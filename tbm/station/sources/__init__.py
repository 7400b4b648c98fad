"""Frame sources. `base` defines the interface."""
