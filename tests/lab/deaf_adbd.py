"""usage: deaf_adbd.py PORT unauthorized|offline

A phone that never lets the adb server in. It asks for a key again and again, or says nothing.
"""
import socket
import struct
import sys

AUTH = int.from_bytes(b"AUTH", "little")
TOKEN, PUBLIC_KEY = 1, 3

server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
connection, _ = server.accept()
while header := connection.recv(24, socket.MSG_WAITALL):
    command, kind, _, size = struct.unpack_from("<4I", header)
    connection.recv(size, socket.MSG_WAITALL)
    if sys.argv[2] == "unauthorized" and (command, kind) != (AUTH, PUBLIC_KEY):
        connection.sendall(struct.pack("<6I", AUTH, TOKEN, 0, 20, 0, AUTH ^ 0xFFFFFFFF) + bytes(20))
