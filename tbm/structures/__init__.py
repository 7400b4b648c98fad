"""The data types that all stages share."""
