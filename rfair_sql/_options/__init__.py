"""Each option, declared once with its default and help, for SQL, Python and the command line."""
