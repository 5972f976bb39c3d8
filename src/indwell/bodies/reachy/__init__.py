"""A Reachy Mini, driven through its daemon or through its stock conversation app."""
