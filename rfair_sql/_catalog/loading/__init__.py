"""The steps of `load`."""
