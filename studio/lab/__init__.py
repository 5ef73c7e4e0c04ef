"""Runs, evaluation and sweeps: everything the window and the commands share."""
