"""Reading pictures and labels, and writing results safely."""
