"""The pilot on show: opening it, testing it and telling its score."""
