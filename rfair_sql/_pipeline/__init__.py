"""Plans a request as a list of steps, and runs them."""
