"""A module per command. It parses, calls the façade and prints."""
