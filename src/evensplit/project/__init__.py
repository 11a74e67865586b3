"""The Kedro project around the pipelines: its configuration, catalog and run life cycle."""
