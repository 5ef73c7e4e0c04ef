"""The window and its plots: the only package that uses Qt."""
