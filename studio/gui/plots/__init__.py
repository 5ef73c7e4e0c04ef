"""Figures are described as plain data, then drawn on screen, exported, or written as CSV."""
