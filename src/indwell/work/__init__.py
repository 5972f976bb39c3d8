"""Durable work. Only `store` knows the workflow engine."""
