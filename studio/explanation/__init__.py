"""Why a flight ended as it did, what a policy does, and why a run is stuck. Nothing here draws."""
