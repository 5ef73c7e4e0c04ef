"""Building blocks of the compiled code."""
