"""The model catalogue, the cache, the sidecars, and the clients that talk to language models."""
