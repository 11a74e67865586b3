"""What was decided about every row and group ever seen."""
