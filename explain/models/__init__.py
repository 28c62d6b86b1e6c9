"""Models: the interface to them, their files, the processes that they run in, and fitting them."""
