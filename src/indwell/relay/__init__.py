"""Passes a microphone, a loudspeaker and a camera to Indwell. It runs no model."""
