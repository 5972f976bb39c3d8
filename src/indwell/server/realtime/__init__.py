"""The OpenAI Realtime dialect."""
