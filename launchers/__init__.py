"""Where jobs run and which come next, installed as `bidexp.launchers`."""
