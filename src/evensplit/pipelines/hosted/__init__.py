"""The nodes that connect evensplit's pipelines to another Kedro project's datasets."""
