"""A live source as one unbroken run of frames, whatever happens to its connections."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import av
from av import Packet, VideoFrame

from photic.errors import MediaError
from photic.media.video.decoding import USUAL_RATE
from photic.media.video.frames import as_broadcast
from photic.media.video.live.connection import Connection, Source, connect
from photic.media.video.live.rtp import CLOCK

_RETRY_SECONDS = 0.5
# A source that refuses the first connection for this long is taken to be wrongly named.
_FIRST_REFUSAL_SECONDS = 10
# A read that takes this long found nothing waiting: the feed is not ahead of us.
_WAITED_SECONDS = 0.004
_CONTINUOUS_SECONDS = (-0.5, 5.0)
_DECODER_BEHIND_SECONDS = 1.0


class Arrival(NamedTuple):
    """Video, packed or decoded, or a packet of sound. `due` is when a punctual feed gave it."""

    content: Packet | VideoFrame
    is_video: bool
    due: float
    connection: Connection


class _Clock:
    """Lays the timestamps of all connections end to end, and says when each packet was due."""

    def __init__(self) -> None:
        self.offset: float | None = None
        self.seconds: float | None = None
        self._origin = self._heard = 0.0

    def stamp_video(self, packet: Packet, interval: float, waited: float) -> float:
        now, previous = time.monotonic(), self.seconds
        ticks = packet.pts if packet.dts is None else packet.dts
        stated = None if ticks is None else float(ticks * packet.time_base)
        low, high = _CONTINUOUS_SECONDS
        if previous is not None and self.offset is not None:
            seconds = previous + interval if stated is None else stated + self.offset
        if previous is None or self.offset is None or not low < seconds - previous < high:
            seconds = 0 if previous is None else previous + max(now - self._heard, interval)
            self.offset, self._origin = seconds - (stated or 0), now - seconds
        elif waited > _WAITED_SECONDS:
            # Time spent waiting for the sender is not our delay.
            self._origin = min(now - max(seconds, previous), self._origin + waited)
        # RTP states only times of showing, which step back where frames are reordered.
        self.seconds, self._heard = max(seconds, previous or 0), now
        self._retime(packet, seconds)
        return self._origin + self.seconds

    def stamp_sound(self, packet: Packet) -> bool:
        """Whether the packet belongs with the pictures so far."""
        if self.offset is None or self.seconds is None or packet.pts is None:
            return False
        seconds = float(packet.pts * packet.time_base) + self.offset
        self._retime(packet, seconds)
        return seconds >= 0 and abs(seconds - self.seconds) < _CONTINUOUS_SECONDS[1]

    def _retime(self, packet: Packet, seconds: float) -> None:
        lead = 0 if packet.pts is None or packet.dts is None else packet.pts - packet.dts
        scale = packet.time_base / CLOCK
        packet.dts = round(seconds / CLOCK)
        if packet.pts is not None:
            packet.pts = packet.dts + round(lead * scale)
        packet.duration = round((packet.duration or 0) * scale)
        packet.time_base = CLOCK


class Feed:
    """`notify` hears of lost connections. After `give_up` seconds of silence the feed ends."""

    def __init__(
        self,
        source: Source,
        stop: threading.Event,
        notify: Callable[[str], None],
        give_up: float | None = None,
    ) -> None:
        self._source, self._stop, self._notify = source, stop, notify
        self._give_up = math.inf if give_up is None else give_up
        self._clock = _Clock()
        self._heard = time.monotonic()
        self.reconnections = 0
        self.skipped = 0

    def packets(self) -> Iterator[Arrival]:
        while not self._stop.is_set():
            heard, failure, ends = self._heard, None, self._source.is_pipe
            try:
                with connect(self._source, self._stop) as connection:
                    ends |= connection.recording
                    yield from self._arrivals(connection)
            except (av.FFmpegError, OSError, MediaError) as error:
                failure = error
            silence = time.monotonic() - self._heard
            if self._stop.is_set():
                return
            if self._clock.seconds is None and (ends or self._is_hopeless(failure, silence)):
                raise MediaError(f"the source cannot be read ({_cause(failure)})") from failure
            if ends and failure:
                raise MediaError(f"the source broke off ({_cause(failure)})") from failure
            if ends or silence > self._give_up:
                return
            if self._heard != heard:
                self._notify(f"the source was lost ({_cause(failure)}); trying again")
            if failure and not _is_silence(failure):
                self._stop.wait(_RETRY_SECONDS)

    def decoded(self, arrivals: Iterable[Arrival]) -> Iterator[Arrival]:
        """Frames for the video packets. A decoder that falls behind skips to a later keyframe."""
        skipping, latest = False, None
        for arrival in arrivals:
            packet = arrival.content
            if not (arrival.is_video and isinstance(packet, Packet)):
                yield arrival
                continue
            late = time.monotonic() - arrival.due > _DECODER_BEHIND_SECONDS
            skipping = not packet.is_keyframe and (skipping or late)
            if skipping:
                self.skipped += 1
                continue
            latest = arrival
            yield from _decode(packet, arrival)
        if latest:
            yield from _decode(None, latest._replace(due=time.monotonic()))

    def _arrivals(self, connection: Connection) -> Iterator[Arrival]:
        clock, interval = self._clock, float(1 / (connection.rate or USUAL_RATE))
        clock.offset, waited = None, 0.0
        asked = time.monotonic()
        for is_video, packet in connection.packets:
            self._heard = time.monotonic()
            waited += 0 if connection.recording else self._heard - asked
            if is_video:
                if clock.offset is None and clock.seconds is not None:
                    self.reconnections += 1
                    self._notify("the source is back")
                due, waited = clock.stamp_video(packet, interval, waited), 0
                if connection.recording:
                    self._stop.wait(due - time.monotonic())
                yield Arrival(packet, True, due, connection)
            elif clock.stamp_sound(packet):
                yield Arrival(packet, False, self._heard, connection)
            asked = time.monotonic()

    def _is_hopeless(self, failure: Exception | None, silence: float) -> bool:
        """Whether to stop waiting for a source that has never worked."""
        if failure is None or _is_silence(failure):
            return silence > self._give_up
        if isinstance(failure, ConnectionError) or self._source.name.startswith(("udp:", "rtp:")):
            return not _may_pass(failure) or silence > min(self._give_up, _FIRST_REFUSAL_SECONDS)
        return True


def _decode(packet: Packet | None, arrival: Arrival) -> Iterator[Arrival]:
    frames: list[VideoFrame] = []
    with suppress(av.FFmpegError):  # what a link loses, the next keyframe mends
        frames = arrival.connection.decoder.decode(packet)
    ticks = arrival.content.dts or 0
    for frame in frames:
        frame.pts, frame.time_base = frame.best_effort_timestamp, CLOCK
        if frame.pts is None:  # the last frames of a bare stream, which no packet follows
            frame.pts = ticks = ticks + round(1 / (arrival.connection.rate or USUAL_RATE) / CLOCK)
        yield arrival._replace(content=as_broadcast(frame))


def _is_silence(failure: Exception) -> bool:
    return isinstance(failure, TimeoutError | av.ExitError)


def _may_pass(failure: Exception) -> bool:
    """A server may be starting up, and a feed may have been joined at an awkward moment."""
    return isinstance(failure, ConnectionError) or not isinstance(failure, OSError)


def _cause(failure: Exception | None) -> str:
    if failure is None or _is_silence(failure):
        return "no video is arriving"
    return getattr(failure, "strerror", None) or str(failure)
