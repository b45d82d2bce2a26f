"""Clients of a route, from inside a sandbox, with Python 3.13's strict checks.

  send TUNNEL NAME TEXT   sends TEXT (with Python's escapes) over TLS for NAME, or for none if that
                          is "-", in a tunnel to TUNNEL; and prints the reply
  websocket               prints each message of /v1/socket
  linger                  reads its trust once, then makes a request for each line of ~/ask
"""

import http.client
import socket
import ssl
import sys

HOST = "api.example.com"
socket.setdefaulttimeout(30)
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT


def connect(tunnel, name):
    peer = socket.create_connection(("127.0.0.1", 3128))
    peer.sendall(f"CONNECT {tunnel}:443 HTTP/1.1\r\n\r\n".encode())
    assert b" 200 " in peer.recv(1000)
    context.check_hostname = name != "-"
    return context.wrap_socket(peer, server_hostname=None if name == "-" else name)


def send(tunnel, name, text):
    peer = connect(tunnel, name)
    peer.sendall(text.encode().decode("unicode_escape").encode("latin-1"))
    print(peer.makefile("rb").read().decode("latin-1").replace("\r", ""))


def websocket():
    peer = connect(HOST, HOST)
    peer.sendall(f"GET /v1/socket HTTP/1.1\r\nHost: {HOST}\r\nConnection: Upgrade\r\n"
                 "Upgrade: websocket\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n".encode())
    stream = peer.makefile("rb")
    while stream.readline().strip():
        pass
    message = b""
    while head := stream.read(2):
        size = head[1] if head[1] < 126 else int.from_bytes(stream.read(2 + head[1] % 2 * 6), "big")
        data = stream.read(size)
        if head[0] == 0x89:
            print("ping", data.decode())
            continue
        message += data
        if head[0] & 0x80:
            print(message.decode() if len(message) < 100 else len(message))
            if len(message) == 2:
                peer.sendall(b"\x81\x82\0\0\0\0ok")
            message = b""


def linger():
    while True:
        with open("ask") as questions:
            for question in questions:
                connection = http.client.HTTPSConnection(HOST, context=context)
                try:
                    connection.request("GET", "/v1/")
                    answer = connection.getresponse().read().decode().strip()
                except OSError as error:
                    answer = error
                print(question.strip(), answer, flush=True)


globals()[sys.argv[1]](*sys.argv[2:])
