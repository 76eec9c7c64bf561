"""Turning one track's packets into frames: all of them, sound and in order, or an error."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction

import av
from av import Packet, VideoFrame, VideoStream

from photic.errors import MediaError
from photic.media.video.timeline import Timeline

USUAL_RATE = Fraction(30)
_BREAK_PACKETS = 3


def rate_of(stream: VideoStream) -> Fraction:
    """The track's usual frames a second. For variable rates, FFmpeg's guess can be far above."""
    rates = [rate for rate in (stream.guessed_rate, stream.average_rate) if rate and rate < 1000]
    if not rates or stream.container.format.name in ("h264", "hevc"):  # these state no average
        return stream.codec_context.framerate or USUAL_RATE
    return rates[0] if rates[0] < rates[-1] * Fraction(21, 20) else rates[-1]


class TrackDecoder:
    def __init__(self, stream: VideoStream) -> None:
        self._stream, self._codec = stream, stream.codec_context.name
        self._time_base = stream.time_base or 1 / USUAL_RATE
        self._ticks = max(1, round(1 / (rate_of(stream) * self._time_base)))
        self.timeline = Timeline(self._time_base)
        self.undecodable_start = 0
        self._starts_at_keyframe: bool | None = None
        self._keyed = False
        self._first: int | None = None
        self._previous_dts: int | None = None
        self._since_break: int | None = None
        # In these codecs a packet is a frame, unless fields are coded apart.
        self._counts_frames = self._codec in ("h264", "hevc")
        self._awaited: set[int] = set()
        # These containers store no order of showing, so frames take their packets' times in turn.
        self._turns: deque[int] | None = None
        self._lead = 0
        if self._counts_frames and stream.container.format.name in ("avi", "mxf"):
            self._turns, self._counts_frames = deque(), False
        if self._codec == "hevc":
            stream.codec_context.options["err_detect"] = "explode"  # or it hides damage unflagged

    def decode(self, packet: Packet) -> Iterator[VideoFrame]:
        if not packet.size and packet.dts is not None:
            return  # a frame that the camera skipped; the decoder would take it for the end
        self._note(packet)
        if self._codec == "hevc" and not self._keyed:
            return
        # A recording may have joined a feed between two keyframes.
        joining = not self._starts_at_keyframe and self.timeline.latest is None
        try:
            decoded = self._stream.decode(packet)
        except av.FFmpegError as error:
            if joining:
                return
            raise self._damaged() from error
        for frame in decoded:
            if frame.is_corrupt and self._keyed:
                raise self._damaged()
            self._counts_frames &= not frame.interlaced_frame
            if frame.pts is not None:
                self._awaited.discard(frame.pts)
                self._first = frame.pts if self._first is None else self._first
            pts = self._turns.popleft() if self._turns else frame.best_effort_timestamp
            frame.pts = self.timeline.place(pts, self._ticks)
            frame.time_base = self._time_base
            frame.duration = frame.duration or self._ticks
            yield frame

    def finish(self) -> None:
        """Check, after the last packet, that no frame went missing."""
        if self.timeline.latest is None:
            raise MediaError("the clip holds no picture that can be decoded")
        if self._since_break is not None:
            raise self._damaged()
        if self._counts_frames and self._first is not None:
            if missing := [pts for pts in self._awaited if pts > self._first]:
                raise self._damaged(min(missing))
            self.undecodable_start = len(self._awaited)

    def _note(self, packet: Packet) -> None:
        if self._starts_at_keyframe is None:
            self._starts_at_keyframe = packet.is_keyframe
        self._keyed |= packet.is_keyframe
        if packet.pts is not None and self._counts_frames and not packet.is_discard:
            self._awaited.add(packet.pts)
        if self._turns is not None and packet.dts is not None and self._keyed:
            self._lead = max(self._lead, -packet.dts)
            self._turns.append(packet.dts + self._lead)

        # A break in the data is damage, unless the clock restarts there: recordings were joined.
        if self._since_break is not None:
            self._since_break += 1
        elif packet.is_corrupt and self._keyed:
            self._since_break = 0
        if packet.dts is not None:
            if self._previous_dts is not None and packet.dts < self._previous_dts:
                self._since_break = None
            self._previous_dts = packet.dts
        if (self._since_break or 0) > _BREAK_PACKETS:
            raise self._damaged()

    def _damaged(self, pts: int | None = None) -> MediaError:
        start = self._stream.start_time or 0
        seconds = max(0, (pts or self.timeline.latest or start) - start) * self._time_base
        return MediaError(f"the clip is damaged or cut short, near {float(seconds):.1f} s")
