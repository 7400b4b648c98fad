"""The inspection station: frame sources, the service, part tracking, storage, verdict sinks and the web client."""
