"""usage: read_trace.py TRACE TRACK [times]

Prints the distinct values of a GPU counter or a counter track, but 0 and the filler of gaps, or
else its samples' times.
"""
import sys

import pb
import traces


def children(message, number):
    return [pb.decode(child) for child in message.get(number, [])]


with open(sys.argv[1], "rb") as file:
    packets = [pb.decode(packet) for packet in pb.packets(file.read())]
name = sys.argv[2].encode()
ids = {spec[1][0] for packet in packets for event in children(packet, 52)
       for descriptor in children(event, 1) for spec in children(descriptor, 1)
       if spec[2] == [name]}
tracks = {track[1][0] for packet in packets for track in children(packet, 60)
          if track.get(2) == [name]}
samples = [(packet[8][0], (sample.get(3) or sample[2])[0]) for packet in packets
           for event in children(packet, 52) for sample in children(event, 2)
           if sample[1][0] in ids]
samples += [(packet[8][0], event[44][0]) for packet in packets for event in children(packet, 11)
            if event.get(11, [None])[0] in tracks and 44 in event]
if sys.argv[3:]:
    print(*sorted(time for time, _ in samples))
else:
    values = sorted({value for _, value in samples if value not in (0, traces.FILLER)})
    print(*(f"{value:g}" for value in values))
