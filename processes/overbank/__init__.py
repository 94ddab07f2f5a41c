"""The host: publishes any plugin as a Python call, a command and an OGC process."""
