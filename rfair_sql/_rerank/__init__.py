"""New orders of reviews: the methods, and the way from SQL to arrays and back."""
