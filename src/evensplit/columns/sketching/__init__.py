"""What a digest keeps of texts and embeddings, so that near copies are found without the file."""
