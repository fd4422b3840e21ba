"""The Hydra config groups, installed as `bidexp.conf`."""
