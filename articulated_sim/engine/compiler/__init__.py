"""Turns the dialect of `physics.language` into machine code for a `Target`. No physics is here.

`linker` finds the stages that a model can reach, and takes each from the `cache`. One that is not
there goes from Python's syntax tree to LLVM's text (`stages`, `translator`), and on to the `cpu`.
For a GPU, `programs` joins the stages of one model, in the memory of an `arena`, to become `ptx`.
"""
