"""The re-ranking methods, over arrays."""
