"""The live turn: hear, compose, speak."""
