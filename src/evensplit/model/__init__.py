"""What the layers hand each other: variables, the schema and the compact table."""
