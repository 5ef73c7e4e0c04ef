"""What `import studio` offers. docs/python.md describes it."""
