"""Reusing memory, as fresh pages can cost as much as the work that is done in them."""

from functools import cache


# Once is enough, and a repeat would have to clear the block.
@cache
def reuse_memory() -> None:
    """Freeing one large block teaches glibc to keep freed memory, where it would hand it back after every step."""
    bytes(30 << 20)
