"""Links rows whose embeddings have a high cosine similarity."""
