"""Presents results as charts, an HTML page and summaries, without computing any of its own."""
