"""The data types that the other packages pass to each other, such as the compact table."""
