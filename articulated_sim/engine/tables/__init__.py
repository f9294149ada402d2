"""The arrays that the physics works on: their records, their declarations and their memory."""
