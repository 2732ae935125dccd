"""Protobuf wire format for making and checking synthetic data. It shares no code with cbridge."""
import struct


def varint(number):
    number %= 1 << 64
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def field(number, value):
    """An int is a varint, a float a double, a dict a message, a list repeats, None is left out."""
    if value is None:
        return b""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    if isinstance(value, float):
        return varint(number * 8 + 1) + struct.pack("<d", value)
    if isinstance(value, dict):
        value = encode(value)
    elif isinstance(value, str):
        value = value.encode()
    return varint(number * 8 + 2) + varint(len(value)) + value


def encode(message):
    """encode({8: 100, 52: {2: [{1: 3, 3: 0.5}]}})"""
    return b"".join(field(number, value) for number, value in message.items())


def trace(packets):
    """Each packet is a dict or bytes."""
    return field(1, list(packets))


def walk(data):
    """Yields (number, value) in order: ints for varints, floats for fixed64, else bytes."""
    at = 0

    def take_varint():
        nonlocal at
        start = at
        while data[at] & 0x80:
            at += 1
        at += 1
        return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(data[start:at]))

    while at < len(data):
        number, wire_type = divmod(take_varint(), 8)
        if wire_type == 0:
            yield number, take_varint()
            continue
        size = take_varint() if wire_type == 2 else {1: 8, 5: 4}[wire_type]
        chunk, at = bytes(data[at:at + size]), at + size
        assert len(chunk) == size, "cut-off field"
        yield number, struct.unpack("<d", chunk)[0] if wire_type == 1 else chunk


def decode(data):
    """{number: [values]}, one level deep."""
    message = {}
    for number, value in walk(data):
        message.setdefault(number, []).append(value)
    return message


def packets(data):
    return [value for _, value in walk(data)]
