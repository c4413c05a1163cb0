"""Seeded synthetic rankings and reviews, as fair or unfair as asked."""
