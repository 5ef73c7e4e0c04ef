"""The Evaluation tab: how good a pilot is, how robust, and whether it beats another."""
