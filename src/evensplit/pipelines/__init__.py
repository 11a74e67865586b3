"""The Kedro pipelines. Each node is a few lines that call code which knows nothing of Kedro."""
