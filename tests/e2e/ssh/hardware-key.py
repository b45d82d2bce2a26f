"""Prints a well-formed key file of the kind that points to a security key. It holds no secret."""

import base64
import struct


def strings(*values):
    return b"".join(struct.pack(">I", len(value)) + value for value in values)


public = strings(b"sk-ssh-ed25519@openssh.com", bytes(32), b"ssh:")
private = bytes(8) + public + b"\1" + strings(b"handle", b"", b"comment")
private += bytes(range(1, -len(private) % 8 + 1))
whole = b"openssh-key-v1\0" + strings(b"none", b"none", b"") + b"\0\0\0\1" + strings(public, private)
print("-----BEGIN OPENSSH PRIVATE KEY-----")
print(base64.encodebytes(whole).decode(), end="")
print("-----END OPENSSH PRIVATE KEY-----")
