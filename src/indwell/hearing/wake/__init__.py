"""Listening for a wake word, and for nothing else until it comes."""
