"""Files in and out: readers, the one writer, and the saved format."""
