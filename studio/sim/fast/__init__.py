"""The compiled simulator. docs/engine.md explains how it follows Box2D."""
