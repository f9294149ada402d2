"""An NVIDIA GPU: its `driver`, the `threads` that run programs, and `arrays` in its memory."""
