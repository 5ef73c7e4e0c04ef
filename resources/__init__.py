"""Presets, bundled pilots and artwork, installed as `studio.resources`."""
