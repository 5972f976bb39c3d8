"""The people and pets that a profile has enrolled, and noticing them."""
