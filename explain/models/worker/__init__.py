"""The process in which an uploaded model lives.

These files run where Whyboard is not installed, on Python 3.10 or newer and old releases of
scikit-learn. They import nothing of Whyboard's but each other.
"""
