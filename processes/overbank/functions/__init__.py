"""Processes as Python functions: calling them, their help and type stubs, and their results."""
