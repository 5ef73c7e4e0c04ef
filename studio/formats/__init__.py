"""Files that hold pilots."""
