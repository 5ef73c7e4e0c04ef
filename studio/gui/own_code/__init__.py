"""The user's own Python in the window: asking before it runs, templates, and reloading."""
