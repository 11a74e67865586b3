"""What makes the pipelines a project: its configuration, catalog and run life cycle."""
