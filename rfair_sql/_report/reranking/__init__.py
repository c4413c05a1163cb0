"""How a re-ranking is shown."""
