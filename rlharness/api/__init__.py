"""Settings composed and checked, `run`, and the result that ties everything together."""
