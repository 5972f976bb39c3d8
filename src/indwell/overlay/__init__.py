"""The character on the desktop. It runs in a process of its own, and is the only user of Qt."""
