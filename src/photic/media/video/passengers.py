"""The tracks that ride beside the pictures: copied where they fit, and otherwise converted."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av import Packet
from av.container import OutputContainer
from av.stream import Stream

from photic.media.video.containers import MATROSKA, QUICKTIME, holds_codec, holds_copy
from photic.media.video.timeline import Timeline

_AUDIO_ENCODERS = {"aac": "aac", "opus": "libopus", "mp2": "mp2", "wmav2": "wmav2"}
_BITS_PER_CHANNEL = 128_000
_SUBTITLE_ENCODERS = {
    **dict.fromkeys(QUICKTIME, "mov_text"),
    "matroska": "ass",
    "webm": "webvtt",
}


def codec_name(stream: Any) -> str:
    if stream.codec_context:
        return stream.codec_context.codec.canonical_name
    return getattr(stream, "name", None) or "unknown"


def describe(stream: Stream) -> str:
    label = stream.metadata.get("title") or stream.metadata.get("handler_name", "").strip()
    return f"{stream.type} track {stream.index} ({label or codec_name(stream)})"


class Copied:
    def __init__(self, output: OutputContainer, source: Stream) -> None:
        self.stream: Any = output.add_stream_from_template(source, opaque=True)
        self._name = describe(source)
        may_repeat = output.format.name in MATROSKA
        self._timeline = Timeline(source.time_base or Fraction(1), 0 if may_repeat else 1)

    @property
    def note(self) -> str | None:
        moved = f"parts of {self._name} whose timestamps were out of order were moved later"
        return moved if self._timeline.moved else None

    def carry(self, packet: Packet | None) -> Iterator[Packet]:
        """What to write for a packet of the source; for None, all that remains."""
        if packet is None:
            return
        if packet.dts is not None:
            if packet.is_discard and self._timeline.is_past(packet.dts):
                return  # the run-up to a later edit, which is not played
            shift = self._timeline.place(packet.dts, packet.duration or 1) - packet.dts
            packet.dts += shift
            packet.pts = packet.dts if packet.pts is None else packet.pts + shift
        packet.stream = self.stream
        yield packet


class ConvertedAudio:
    def __init__(self, output: Any, source: Any, codec: str) -> None:
        encoder, decoder = av.Codec(_AUDIO_ENCODERS[codec], "w"), source.codec_context
        rates = encoder.audio_rates or [decoder.sample_rate]
        rate = decoder.sample_rate if decoder.sample_rate in rates else 48_000
        channels = decoder.channels if codec in ("aac", "opus") else min(decoder.channels, 2)
        self.stream: Any = output.add_stream(encoder.name, rate, layout=f"{channels}c")
        self.stream.bit_rate = min(_BITS_PER_CHANNEL, 4 * rate) * channels
        self.stream.time_base = Fraction(1, rate)
        self._decoder = decoder
        self.note = (
            f"the {output.format.name} container cannot hold {codec_name(source)}, "
            f"so {describe(source)} was encoded as {codec}"
        )

    def carry(self, packet: Packet | None) -> Iterator[Packet]:
        for frame in self._decoder.decode(packet):
            yield from self.stream.encode(frame)
        if packet is None:
            yield from self.stream.encode(None)


class ConvertedSubtitles:
    def __init__(self, output: Any, source: Any, codec: str) -> None:
        self._decoder = source.codec_context
        self._decoder.open()
        self.stream: Any = output.add_stream(codec, time_base=source.time_base)
        self.stream.time_base = source.time_base
        self.stream.codec_context.subtitle_header = self._decoder.subtitle_header
        self.note = f"{describe(source)} was converted to {codec}, which may lose its styling"

    def carry(self, packet: Packet | None) -> Iterator[Packet]:
        if packet is not None and (text := self._decoder.decode2(packet)) and len(text):
            converted = self.stream.codec_context.encode_subtitle(text)
            converted.stream, converted.time_base = self.stream, packet.time_base
            converted.pts = converted.dts = packet.pts
            converted.duration = packet.duration
            yield converted


Passenger = Copied | ConvertedAudio | ConvertedSubtitles


def board(output: OutputContainer, source: Stream) -> Passenger | None:
    """Add a track for `source` to a container that has not started, if there is a way."""
    muxer = output.format.name
    if holds_copy(muxer, source):
        return Copied(output, source)
    if source.type == "audio" and source.codec_context:
        for codec in _AUDIO_ENCODERS:
            if holds_codec(muxer, codec):
                return ConvertedAudio(output, source, codec)
    is_text = source.codec_context and source.codec_context.codec.text_sub
    if is_text and muxer in _SUBTITLE_ENCODERS:
        return ConvertedSubtitles(output, source, _SUBTITLE_ENCODERS[muxer])
    return None
