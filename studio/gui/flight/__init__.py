"""Watching flights: the stage with its viewport and transport, and the view of a pilot's mind."""
