"""Label file writers, one module per output format."""
