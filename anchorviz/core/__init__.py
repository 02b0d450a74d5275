"""Tensor work, with no I/O."""
