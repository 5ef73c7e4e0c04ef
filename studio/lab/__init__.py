"""Runs and evaluation: everything the window and the commands share."""
