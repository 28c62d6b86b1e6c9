"""Process-wide settings for a program that is used interactively."""

from threadpoolctl import threadpool_limits

from .engine.fast import compiler


def configure_for_server(many_users: bool) -> None:
    """Compile in the background from now on, and do small tasks without waiting for it."""
    compiler.compile_in_background()
    if many_users:
        # Idle BLAS threads spin, on cores that other users need.
        threadpool_limits(1, "blas")
