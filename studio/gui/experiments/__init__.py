"""The Experiments tab: set one up, watch it train, and decide."""
