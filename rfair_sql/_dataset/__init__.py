"""What is loaded: its layout, its groups and queries, and how a database stores them."""
