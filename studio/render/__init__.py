"""Draws flights: the only package that uses pygame."""
