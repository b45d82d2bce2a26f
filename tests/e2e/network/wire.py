"""Clients that send exact bytes, from inside a sandbox. Arguments take Python's escapes.

  send TEXT               sends TEXT to the proxy, and prints the reply
  socks NAME PORT         prints SOCKS5's reply code
  query NAME              prints the code of a DNS reply
  junk COUNT              sends COUNT queries of 50 questions and one of one; prints whose reply is first
  count WAY NAME          talks to the counting server; WAY is direct, connect or socks
  hold NAME PORT          connects, prints "open", and prints how the connection ends
  slow NAME PATH COUNT    reads COUNT downloads in turns, and prints their digests
  crowd COUNT             opens COUNT idle connections, and prints the reply to one more
  flood COUNT             asks DNS for COUNT different names
"""

import hashlib
import socket
import sys

PROXY = ("127.0.0.1", 3128)
socket.setdefaulttimeout(30)


def raw(text):
    return text.encode().decode("unicode_escape").encode("latin-1")


def send(text):
    peer = socket.create_connection(PROXY)
    peer.sendall(raw(text))
    peer.shutdown(socket.SHUT_WR)
    print(peer.makefile("rb").read().decode("latin-1").replace("\r", ""))


def open_socks(name, port):
    peer = socket.create_connection(PROXY)
    peer.sendall(b"\5\1\0")
    assert peer.recv(2) == b"\5\0"
    peer.sendall(b"\5\1\0\3" + bytes([len(raw(name))]) + raw(name) + int(port).to_bytes(2, "big"))
    return peer, peer.recv(10)[1]


def socks(name, port):
    print(open_socks(name, port)[1])


def ask(name):
    labels = b"".join(bytes([len(label)]) + label for label in raw(name).split(b"."))
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        peer.sendto(b"id\1\0\0\1\0\0\0\0\0\0" + labels + b"\0\0\1\0\1", ("127.0.0.1", 53))
        return peer.recv(512)[3] & 15


def query(name):
    print(ask(name))


def junk(number):
    name = b"\1a\7example\3com\0\0\1\0\1"
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        peer.connect(("127.0.0.1", 53))
        for _ in range(int(number)):
            peer.send(b"no\1\0\0\62\0\0\0\0\0\0" + name + b"\xc0\x0c\0\1\0\1" * 49)
        peer.send(b"ok\1\0\0\1\0\0\0\0\0\0" + name)
        print(peer.recv(512)[:2].decode())


def count(way, name):
    if way == "socks":
        peer, _ = open_socks(name, 7000)
    else:
        peer = socket.create_connection(PROXY if way == "connect" else (name, 7000))
    lines = peer.makefile("rb")
    if way == "connect":
        peer.sendall(f"CONNECT {name}:7000 HTTP/1.1\r\n\r\n".encode())
        assert b" 200 " in lines.readline() + lines.readline()
    print(lines.readline().decode().strip(), end=" ")
    peer.sendall(b"x" * 3000000)
    peer.shutdown(socket.SHUT_WR)
    print(lines.read().decode().strip())


def hold(name, port):
    peer = socket.create_connection((name, int(port)))
    peer.settimeout(None)
    assert peer.recv(100) == b"ready\n"
    print("open", flush=True)
    try:
        peer.recv(1)
        print("closed")
    except ConnectionResetError:
        print("reset")


def slow(name, path, number):
    readers = []
    for _ in range(int(number)):
        peer = socket.create_connection(PROXY)
        peer.sendall(f"GET http://{name}{path} HTTP/1.0\r\n\r\n".encode())
        readers.append((peer.makefile("rb"), hashlib.sha256()))
        while readers[-1][0].readline().strip():
            pass
    while pieces := [(digest, piece) for lines, digest in readers if (piece := lines.read(50000))]:
        for digest, piece in pieces:
            digest.update(piece)
    print(*{digest.hexdigest() for _, digest in readers})


def crowd(number):
    held = [socket.create_connection(PROXY) for _ in range(int(number))]
    print(socket.create_connection(PROXY).recv(1000).decode().splitlines()[0], len(held))


def flood(number):
    for index in range(int(number)):
        ask(f"flood{index}.example.com")


globals()[sys.argv[1]](*sys.argv[2:])
