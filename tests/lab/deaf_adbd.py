"""usage: deaf_adbd.py PORT unauthorized|offline|device

A phone that never lets the adb server in. It asks for a key again and again, or says nothing, or
connects and then closes every stream, as an adbd does for a service that it does not know.
"""
import socket
import struct
import sys

AUTH, CONNECT, OPEN, CLOSE = (int.from_bytes(name, "little")
                              for name in (b"AUTH", b"CNXN", b"OPEN", b"CLSE"))
TOKEN, PUBLIC_KEY = 1, 3


def send(command, first, second, data=b""):
    header = struct.pack("<6I", command, first, second, len(data), sum(data), command ^ 0xFFFFFFFF)
    connection.sendall(header + data)


server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
connection, _ = server.accept()
while header := connection.recv(24, socket.MSG_WAITALL):
    command, kind, _, size = struct.unpack_from("<4I", header)
    connection.recv(size, socket.MSG_WAITALL)
    if sys.argv[2] == "unauthorized" and (command, kind) != (AUTH, PUBLIC_KEY):
        send(AUTH, TOKEN, 0, bytes(20))
    elif sys.argv[2] == "device" and command == CONNECT:
        send(CONNECT, 0x01000000, 4096, b"device::")
    elif sys.argv[2] == "device" and command == OPEN:
        send(CLOSE, 0, kind)
