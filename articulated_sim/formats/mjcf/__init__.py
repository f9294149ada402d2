"""MJCF. MuJoCo's compiler reads it, as an extra, and we write it ourselves."""
