"""General-purpose utilities with no dependency on frames or defects."""
