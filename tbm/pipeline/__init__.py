"""From a frame to its verdict."""
