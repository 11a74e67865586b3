"""Charts, the page and the summaries. They show results and compute none."""
