"""From a config to components, result folders, tracking and reports."""
