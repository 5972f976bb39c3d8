"""One-time conversions from the publishers' files to what the engines load. None needs torch."""
