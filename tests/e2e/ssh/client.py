"""A client of SSH_AUTH_SOCK that does what ssh-add will not. Prints what came of it."""

import os
import socket
import struct
import sys
import time

LIST = b"\0\0\0\1\13"


def connect():
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(os.environ["SSH_AUTH_SOCK"])
    peer.settimeout(30)
    return peer


def answer(peer):
    stream = peer.makefile("rb")
    head = stream.read(4)
    return stream.read(struct.unpack(">I", head)[0]) if head else b""


def outcome(peer, data):
    try:
        peer.sendall(data)
        got = answer(peer)
    except ConnectionError:
        got = b""
    return {b"": "closed", b"\5": "refused", b"\14": "listed"}.get(got[:1], "answered")


def sized(size):
    """A request to list, padded to SIZE bytes."""
    print(outcome(connect(), struct.pack(">I", int(size)) + b"\13".ljust(int(size))[: int(size)]))


def crowd(count):
    """Asks on one more connection while COUNT others stand in the middle of a request."""
    others = [connect() for _ in range(int(count))]
    for peer in others:
        peer.sendall(LIST[:2])
    print(outcome(connect(), LIST), outcome(others[0], LIST[2:]))


def deaf():
    """Asks without ever reading, and then on another connection."""
    peer = connect()
    try:
        peer.sendall(LIST * 200000)
    except ConnectionError:
        print("dropped", outcome(connect(), LIST))


def hold(signal):
    """Prints how many keys one connection sees, before and after the file SIGNAL appears."""
    peer = connect()
    for _ in range(2):
        peer.sendall(LIST)
        print(answer(peer)[4], flush=True)
        while not os.path.exists(signal):
            time.sleep(0.05)


{"sized": sized, "crowd": crowd, "deaf": deaf, "hold": hold}[sys.argv[1]](*sys.argv[2:])
