"""Bodies: what each can do, and the one way to it."""
