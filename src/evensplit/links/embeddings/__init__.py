"""Links rows whose embeddings point the same way."""
