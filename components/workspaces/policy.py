"""What the owner of some workspaces may do and keep."""

import math
from dataclasses import dataclass

from ...explain.limits import MAX_BYTES


@dataclass(frozen=True)
class Policy:
    """The defaults are for the person at this machine."""

    uploads: bool = True
    #: Whether other versions of scikit-learn may be downloaded.
    downloads: bool = True
    #: Whether the owner is someone else, whose pickles must not run unconfined.
    is_visitor: bool = False
    #: The most in one file, also once unpacked; in the owner's folder; and in all owners' folders.
    file_bytes: int = MAX_BYTES
    own_bytes: float = math.inf
    all_bytes: float = math.inf
    workspaces: float = math.inf
    #: The most that all browsers at one network address may add in a day. Cookies cost nothing.
    address_bytes: float = math.inf
    #: The most that fitting one model may take.
    fit_seconds: float = 900
    fit_bytes: float = 6 * 10**9


VISITOR_POLICY = Policy(
    downloads=False,
    is_visitor=True,
    file_bytes=100 * 10**6,
    own_bytes=300 * 10**6,
    all_bytes=10 * 10**9,
    workspaces=10,
    address_bytes=2 * 10**9,
    fit_seconds=60,
    fit_bytes=2 * 10**9,
)
#: For someone on this machine without its secret, who can only save observations on the examples.
GUEST_POLICY = Policy(uploads=False, is_visitor=True, own_bytes=10**6, all_bytes=100 * 10**6)
