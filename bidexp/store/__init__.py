"""Result folders, their provenance and their migration."""
