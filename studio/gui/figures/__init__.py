"""The figures of runs and sweeps. Nothing here needs Qt."""
