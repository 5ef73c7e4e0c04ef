"""The views that explain a flight, a policy and a learner."""
