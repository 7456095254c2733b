"""Storing runs in MLflow, and getting them back. No other package imports MLflow."""
