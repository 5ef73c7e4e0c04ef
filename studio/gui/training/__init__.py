"""The run in hand: its settings, its thread and its curves."""
