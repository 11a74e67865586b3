"""The nodes that join the job to another project's datasets."""
