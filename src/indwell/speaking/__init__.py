"""From a language model's text to what is shown, what is said, and how it sounds and looks."""
