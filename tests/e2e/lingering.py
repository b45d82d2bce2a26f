"""Callers die while they are refused a namespace. The last close of their standard error blocks."""
import ctypes
import os
import signal
import socket
import struct

CLONE_NEWUSER = 0x10000000
HINTS = 20  # as many as the supervisor gives in a minute
libc = ctypes.CDLL(None)
server = socket.create_server(("127.0.0.1", 0), backlog=HINTS)


def die_asking(delay_s):
    stream = socket.create_connection(server.getsockname())
    stream.setblocking(False)
    try:
        while True:
            stream.send(bytes(65536))
    except BlockingIOError:
        pass
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 90))
    os.dup2(stream.fileno(), 2)
    stream.close()
    signal.setitimer(signal.ITIMER_REAL, delay_s)
    libc.unshare(CLONE_NEWUSER)


signal.alarm(60)
for attempt in range(HINTS):
    if os.fork() == 0:
        die_asking(0.0001 * (attempt + 1))
        os._exit(0)
    os.wait()
    libc.swapoff(None)  # refused too, so it waits for the supervisor
print("answered")
