import struct

from hypothesis import given
from hypothesis import strategies as st

from photic.media.video.live import rtp


def datagram(sequence, timestamp, payload, last=False):
    return struct.pack(">BBHII", 0x80, 96 | 0x80 * last, sequence, timestamp, 1) + payload


def test_rtp_frames_survive_a_lost_ending_a_repeat_and_the_clock_wrapping():
    datagrams = [
        datagram(1, 2**32 - 1000, b"\x7c\x85ab"),
        datagram(3, 2000, b"\x7c\x81cd"),
        datagram(3, 2000, b"\x7c\x81cd"),
        datagram(4, 2000, b"\x7c\x41ef", last=True),
    ]
    packets = rtp.frames_of(map(rtp.parse, datagrams), "h264")
    assert [(bytes(p), p.pts, p.is_keyframe) for p in packets] == [
        (b"\0\0\0\1\x65ab", 0, True),
        (b"\0\0\0\1\x61cdef", 3000, False),
    ]


@given(st.lists(st.binary(max_size=12)), st.sampled_from(["h264", "hevc"]))
def test_any_rtp_payloads_give_well_formed_packets(payloads, codec):
    packets = [rtp.parse(datagram(n, n, payload, True)) for n, payload in enumerate(payloads)]
    assert all(bytes(p).startswith(b"\0\0\0\1") for p in rtp.frames_of(packets, codec))
