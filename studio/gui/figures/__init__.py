"""The figures of runs and experiments. Nothing here needs Qt."""
