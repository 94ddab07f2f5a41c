"""Inundation: how deep a flood is, from its outline or from water levels."""
