"""syslogd.py FILE: appends each message sent to /dev/log to FILE, as one line."""

import os
import socket
import sys

with open(sys.argv[1], "ab", buffering=0) as log:
    os.umask(0o111)
    server = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    server.bind("/dev/log")
    while True:
        log.write(server.recv(65536).rstrip(b"\0\n") + b"\n")
