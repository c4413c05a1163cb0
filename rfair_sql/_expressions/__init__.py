"""Reads the SQL that users give as options, with DuckDB's own parser."""
