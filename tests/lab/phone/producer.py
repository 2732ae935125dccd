"""A Perfetto producer that speaks to the real traced over its socket (protos/perfetto/ipc).

It sends each chunk inside the commit, as a producer in a virtual machine does, so it needs no
shared memory.
"""
import os
import select
import signal
import socket
import struct
import time

import pb

TICK_SECONDS = 0.02
CHUNK_BYTES = 16000


def now():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def prop(name):
    return read("/lab/props/" + name)


def read(path):
    try:
        with open(path) as file:
            return file.read().strip()
    except FileNotFoundError:
        return ""


def fault(name):
    return name in os.listdir("/lab/faults")


def ticks(period_ns):
    """A function that gives the times on a grid that have passed since its last call."""
    due = now()

    def passed():
        nonlocal due
        times = range(due, now(), period_ns)
        due += len(times) * period_ns
        return times

    return passed


class Producer:
    """For each source's name, `start(config)` gives a function that gives the packets now due."""

    def __init__(self, sources, counter_descriptor=None):
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        self.sources = sources
        self.sessions = {}
        self.requests = self.writers = 0
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect("/run/perfetto/traced-producer.sock")
        self.send({3: {1: "ProducerPort"}})
        bound = pb.decode(self.receive()[4][0])
        self.service = bound[2][0]
        self.methods = {method[2][0].decode(): method[1][0] for method in map(pb.decode, bound[3])}
        self.call("InitializeConnection", {3: "lab"})
        self.call("GetAsyncCommand", {}, answered=True)
        self.commands = self.requests
        for name in sources:
            self.call("RegisterDataSource", {1: {1: name, 5: counter_descriptor}})

    def send(self, frame):
        self.requests += 1
        data = pb.encode({2: self.requests, **frame})
        self.socket.sendall(struct.pack("<I", len(data)) + data)

    def receive(self):
        header = self.socket.recv(4, socket.MSG_WAITALL)
        if not header:
            raise SystemExit("traced has gone")
        return pb.decode(self.socket.recv(*struct.unpack("<I", header), socket.MSG_WAITALL))

    def call(self, method, arguments, answered=False):
        self.send({5: {1: self.service, 2: self.methods[method], 3: arguments, 4: not answered}})

    def commit(self, session):
        pending = [pb.encode(packet) for packet in session["due"]()]
        while pending:
            body, count = b"", 0
            while pending and len(body) < CHUNK_BYTES and count < 1000:
                packet = pending.pop(0)
                body, count = body + pb.varint(len(packet)) + packet, count + 1
            chunk = struct.pack("<IHH", session["chunks"], session["writer"], count) + body
            session["chunks"] += 1
            self.call("CommitData", {1: {1: 0, 2: 0, 3: session["buffer"], 4: chunk}})

    def obey(self, command):
        if 1 in command:
            request = pb.decode(command[1][0])
            config = pb.decode(request[2][0])
            self.writers += 1
            self.sessions[request[1][0]] = {
                "due": self.sources[config[1][0].decode()](config), "buffer": config[2][0],
                "writer": self.writers, "chunks": 0}
        elif 2 in command:
            self.sessions.pop(pb.decode(command[2][0])[1][0], None)
        elif 5 in command:
            self.call("CommitData", {3: pb.decode(command[5][0])[2][0]})

    def run(self):
        while True:
            ready = select.select([self.socket], [], [], TICK_SECONDS if self.sessions else None)[0]
            for session in self.sessions.values():
                self.commit(session)
            frame = self.receive() if ready else {}
            if frame.get(2) == [self.commands]:
                self.obey(pb.decode(pb.decode(frame[6][0])[3][0]))
