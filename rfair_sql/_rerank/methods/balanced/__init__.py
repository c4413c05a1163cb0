"""The balanced method: a policy under which every lift is near 1."""
