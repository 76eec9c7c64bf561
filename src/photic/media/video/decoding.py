"""Turning one track's packets into frames: all of them, sound and in order, or an error."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction

import av
from av import Packet, VideoFrame, VideoStream

from photic.errors import MediaError

USUAL_RATE = Fraction(30)


def rate_of(stream: VideoStream) -> Fraction:
    """The track's usual frames a second. For variable rates, FFmpeg's guess can be far above."""
    rates = [rate for rate in (stream.guessed_rate, stream.average_rate) if rate and rate < 1000]
    if not rates or stream.container.format.name in ("h264", "hevc"):  # these state no average
        return stream.codec_context.framerate or USUAL_RATE
    return rates[0] if rates[0] < rates[-1] * Fraction(21, 20) else rates[-1]


class TrackDecoder:
    def __init__(self, stream: VideoStream) -> None:
        self._stream = stream
        self._time_base = stream.time_base or 1 / USUAL_RATE
        self._ticks = max(1, round(1 / (rate_of(stream) * self._time_base)))
        self._keyed = False
        self._first: int | None = None
        self._previous: int | None = None
        self._offset = 0
        self._awaited: set[int] = set()
        # In these, a packet is a frame, unless fields are coded apart.
        self._counts_frames = stream.codec_context.name in ("h264", "hevc")
        # These store no times of showing, which FFmpeg then guesses: frames take packets' turns.
        self._turns: deque[int] | None = None
        if stream.container.format.name in ("avi", "mxf"):
            self._turns, self._counts_frames = deque(), False
        self.undecodable_start = 0
        self.retimed = 0
        if stream.codec_context.name == "hevc":
            stream.codec_context.options["err_detect"] = "explode"  # or it hides damage unflagged

    def decode(self, packet: Packet) -> Iterator[VideoFrame]:
        self._keyed |= packet.is_keyframe
        if packet.pts is not None and self._counts_frames and not packet.is_discard:
            self._awaited.add(packet.pts)
        if self._turns is not None and packet.dts is not None and self._keyed:
            self._turns.append(packet.dts)
        try:
            decoded = self._stream.decode(packet)
        except av.FFmpegError as error:
            if self._keyed:
                raise self._damaged() from error
            return  # a recording that joined a feed between two keyframes
        if packet.is_corrupt and self._keyed:
            raise self._damaged()
        for frame in decoded:
            if frame.is_corrupt and self._keyed:
                raise self._damaged()
            self._counts_frames &= not frame.interlaced_frame
            if frame.pts is not None:
                self._awaited.discard(frame.pts)
                self._first = frame.pts if self._first is None else self._first
            yield self._stamped(frame)

    def finish(self) -> None:
        """Check, after the last packet, that no frame went missing."""
        if self._previous is None:
            raise MediaError("the clip holds no picture that can be decoded")
        if self._counts_frames and self._first is not None:
            missing = [pts for pts in self._awaited if pts > self._first]
            if missing:
                raise self._damaged(min(missing))
            self.undecodable_start = len(self._awaited)

    def _stamped(self, frame: VideoFrame) -> VideoFrame:
        """The frame with a timestamp later than the last, which is what encoders need."""
        pts, previous = frame.best_effort_timestamp, self._previous
        if self._turns:
            pts = self._turns.popleft()
            if previous is None:
                self._offset = max(0, -pts)
                pts += self._offset
        if pts is None:
            pts = 0 if previous is None else previous + self._ticks
        elif previous is not None and (pts := pts + self._offset) <= previous:
            self.retimed += 1
            if (previous - pts) * self._time_base > 1:  # recordings that were joined end to end
                self._offset += previous + self._ticks - pts
                pts = previous + self._ticks
            else:
                pts = previous + 1
        frame.pts = self._previous = pts
        frame.time_base = self._time_base
        frame.duration = frame.duration or self._ticks
        return frame

    def _damaged(self, pts: int | None = None) -> MediaError:
        start = self._stream.start_time or 0
        seconds = max(0, (pts or self._previous or start) - start) * self._time_base
        return MediaError(f"the clip is damaged or cut short, near {float(seconds):.1f} s")
