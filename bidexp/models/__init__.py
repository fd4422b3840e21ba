"""Models and training that components share."""
