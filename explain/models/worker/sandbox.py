"""Shutting a process in, before it reads a model or a table.

On Linux, Landlock leaves it only libraries to read, and a seccomp filter only the system calls
that computing needs: no sockets, no new processes, no signals to others. Both bind the calling
thread and those that it starts later, so this runs before anything that starts threads.
"""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import struct
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

#: Each allowed call's number on x86-64 and on 64-bit Arm.
_CALLS = {
    "read": (0, 63),
    "write": (1, 64),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "close": (3, 57),
    "lseek": (8, 62),
    "openat": (257, 56),
    "open": (2, None),
    "fstat": (5, 80),
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getdents64": (217, 61),
    "getcwd": (79, 17),
    "fcntl": (72, 25),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "brk": (12, 214),
    "futex": (202, 98),
    "set_robust_list": (273, 99),
    "rseq": (334, 293),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "gettimeofday": (96, 169),
    "sched_getaffinity": (204, 123),
    "sched_yield": (24, 124),
    "getpid": (39, 172),
    "gettid": (186, 178),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "getrandom": (318, 278),
    "getrusage": (98, 165),
    "sysinfo": (99, 179),
    "uname": (63, 160),
    "exit": (60, 93),
    "exit_group": (231, 94),
}
#: By machine: its place in those pairs, its audit code, and the number of clone.
_MACHINES = {"x86_64": (0, 0xC000003E, 56), "aarch64": (1, 0xC00000B7, 220)}
_CLONE3, _CLONE_THREAD = 435, 0x10000
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_READ_FILE, _READ_DIRECTORY = 1 << 2, 1 << 3
_SYSTEM = (
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/zoneinfo",
    "/etc/ld.so.cache",
    "/dev/null",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/self/maps",
    "/sys/devices/system/cpu",
)


def limit_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        size = size if hard == resource.RLIM_INFINITY else min(size, hard)
        resource.setrlimit(resource.RLIMIT_AS, (size, size))


def confine(readable: Iterable[str]) -> bool:
    """Leave only libraries and these paths. Say whether both files and calls are now restricted."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES or sys.maxsize < 2**32:
        return False
    libc = ctypes.CDLL(None, use_errno=True)
    no_new_privileges = 38
    if libc.prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        return False
    # A thread that exists already would stay free.
    alone = len(list(Path("/proc/self/task").glob("*"))) <= 1
    # Not all of sys.path: a .pth file may have put someone's project folder on it.
    libraries = [f"{p}/{lib}" for p in (sys.prefix, sys.base_prefix) for lib in ("lib", "lib64")]
    files = _restrict_files(libc, [*readable, *libraries, *_SYSTEM])
    return _restrict_calls(libc) and files and alone


def _restrict_files(libc: ctypes.CDLL, readable: Iterable[str]) -> bool:
    def call(*arguments: int | bytes) -> int:
        return libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))

    version = call(_CREATE_RULESET, 0, 0, 1)
    # Every right that this version of Landlock knows is withheld, but for the rules below.
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    rules = call(_CREATE_RULESET, struct.pack("Q", handled), 8, 0) if version > 0 else -1
    if rules < 0:
        return False
    for path in filter(os.path.exists, readable):
        handle = os.open(path, os.O_PATH)
        rights = _READ_FILE | (_READ_DIRECTORY if os.path.isdir(path) else 0)  # noqa: PTH112
        call(_ADD_RULE, rules, 1, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)
    restricted = call(_RESTRICT_SELF, rules, 0) == 0
    os.close(rules)
    return restricted


def _restrict_calls(libc: ctypes.CDLL) -> bool:
    place, architecture, clone = _MACHINES[platform.machine()]
    load, equals, has_bits, answer = 0x20, 0x15, 0x45, 0x06
    allow, deny = (answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x50000 | errno.EACCES)
    # Each is: operation, steps to skip if true, steps to skip if false, operand.
    program: list[tuple[Any, ...]] = [
        (load, 0, 0, 4),
        (equals, 1, 0, architecture),
        deny,
        (load, 0, 0, 0),
    ]
    # The C library falls back from clone3 to clone, whose flags a filter can see.
    program += [(equals, 0, 1, _CLONE3), (answer, 0, 0, 0x50000 | errno.ENOSYS)]
    program += [
        (equals, 0, 4, clone),
        (load, 0, 0, 16),
        (has_bits, 0, 1, _CLONE_THREAD),
        allow,
        deny,
    ]
    for name, flags in ("open", 24), ("openat", 32):
        if (number := _CALLS[name][place]) is not None:
            writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
            program += [
                (equals, 0, 4, number),
                (load, 0, 0, flags),
                (has_bits, 1, 0, writing),
                allow,
                deny,
            ]
    # Naming a file's owner would let the worker have signals sent to it.
    program += [(equals, 0, 5, _CALLS["fcntl"][place]), (load, 0, 0, 24)]
    program += [(equals, 2, 0, 8), (equals, 1, 0, 15), allow, deny]
    for numbers in _CALLS.values():
        if numbers[place] is not None:
            program += [(equals, 0, 1, numbers[place]), allow]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in [*program, deny]))
    described = struct.pack("HP", len(program) + 1, ctypes.addressof(code))
    set_seccomp, filter_mode = 22, ctypes.c_ulong(2)
    return libc.prctl(set_seccomp, filter_mode, described, None, None) == 0
