"""Cameras, stills and the vision model."""
