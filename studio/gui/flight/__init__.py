"""Watching flights: the player with its playlist and viewport, and the view of a network."""
