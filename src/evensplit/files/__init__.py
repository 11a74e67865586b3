"""Table files: finding them, reading them, and writing their rows back as they came."""
