"""The Ainekio quadruped: its protocol, its gateway and an emulator."""
