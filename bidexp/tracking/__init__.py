"""Mirrors result folders to MLflow."""
