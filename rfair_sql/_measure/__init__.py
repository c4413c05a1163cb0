"""One ranking of the reviews, and every table that follows from it."""
