"""The HTTP and WebSocket doors, and the pages."""
