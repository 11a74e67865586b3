"""The Kedro pipelines. A node is a few lines that call the core."""
