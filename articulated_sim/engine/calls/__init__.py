"""How Python calls the physics: for one world or for tiles of them, on users' own arrays."""
