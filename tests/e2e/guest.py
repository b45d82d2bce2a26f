"""guest.py SERVICE USER SIG_DFL|SIG_IGN: opens a session as a service would, and runs `where`."""

import ctypes
import os
import signal
import subprocess
import sys

libc = ctypes.CDLL(None)
pam = ctypes.CDLL("libpam.so.0", ctypes.RTLD_GLOBAL)
# Opened now, since /proc has no "self" for a service that has joined.
own_status = os.open("/proc/self/status", os.O_RDONLY)


def state():
    status = os.pread(own_status, 65536, 0).splitlines()
    signals = [line for line in status if line.startswith((b"SigBlk", b"SigIgn", b"SigCgt"))]
    return signals, [fd for fd in range(1024) if libc.fcntl(fd, 1) >= 0]


signal.signal(signal.SIGCHLD, getattr(signal, sys.argv[3]))
handle, conversation = ctypes.c_void_p(), (ctypes.c_void_p * 2)()
service, user = sys.argv[1].encode(), sys.argv[2].encode()
assert pam.pam_start(service, user, conversation, ctypes.byref(handle)) == 0
before = state()
assert pam.pam_open_session(handle, 0) == 0
assert state() == before, (before, state())
assert libc.waitpid(-1, None, os.WNOHANG) == -1, "a child is left"
subprocess.run("where", check=True)
