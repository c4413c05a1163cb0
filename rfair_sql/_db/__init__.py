"""A connection and its transactions, the SQL templates, the chain of stages, and the UDFs."""
