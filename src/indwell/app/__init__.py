"""Builds the services from the settings, and owns their lifetimes."""
