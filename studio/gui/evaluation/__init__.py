"""The Evaluation tab: scores, robustness and races on real Gymnasium."""
