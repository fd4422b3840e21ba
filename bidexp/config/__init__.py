"""From overrides to components."""
