"""A video file, open for reading."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import av
from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from photic.errors import MediaError
from photic.media.video import frames
from photic.media.video.decoding import TrackDecoder, rate_of
from photic.media.video.failures import failing_as
from photic.media.video.integrity import check_length, check_structure, cut_short

Item = tuple[int, VideoFrame | Packet]

_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
_UNREADABLE = "the clip is damaged, or cannot be read"


def url_of(path: Path) -> str:
    """A name that FFmpeg takes as a file's, whatever colons it holds."""
    return f"file:{path}"


def open_file(path: Path) -> InputContainer:
    # Playlists name other sources, which a file must not be able to fetch.
    only_files = {"protocol_whitelist": "file"}
    return av.open(url_of(path), container_options=only_files, metadata_errors="surrogateescape")


def picture_tracks(container: InputContainer) -> list[VideoStream]:
    """The tracks to grade, the main one first. Cover art, depth maps and masks are not."""
    tracks = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & _STILLS
    ]
    if not tracks:
        raise MediaError("there is no video track in a format that can be decoded")
    main, *others = tracks
    return [main, *(s for s in others if s.format and not frames.is_grey(s.format))]


class Clip:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        self._peeked: deque[Item] = deque()
        self._unread = self._items()
        with failing_as(_UNREADABLE):
            check_length(path)
            self.container = open_file(path)
        try:
            self.tracks = picture_tracks(self.container)
            self._check_index()
        except MediaError:
            self.container.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ValueError):  # after a second Ctrl-C, a thread may still be reading
            self._unread.close()
        self.container.close()

    @property
    def seconds(self) -> float | None:
        main = self.tracks[0]
        if main.duration and main.time_base:
            return float(main.duration * main.time_base)
        return (self.container.duration or 0) / av.time_base or None

    @property
    def frame_count(self) -> int | None:
        """How many frames the main track states, or suggests by its length."""
        main = self.tracks[0]
        return main.frames or round((self.seconds or 0) * rate_of(main)) or None

    def first_frame(self, track: VideoStream) -> VideoFrame:
        """What only a decoded frame says of a track, read without moving this clip on."""
        with Clip(self.path) as twin:
            return next(twin.frames(twin.container.streams[track.index]))  # type: ignore[arg-type]

    def peek(self, track: VideoStream) -> VideoFrame:
        """The first frame that `read` will give of a track, without decoding it twice."""
        if len(self.tracks) == 1:  # or another track's frames could pile up meanwhile
            for index, item in self._unread:
                self._peeked.append((index, item))
                if isinstance(item, VideoFrame):
                    return item
        return self.first_frame(track)

    def first_packet(self, track: Stream) -> bytes:
        with Clip(self.path) as twin, failing_as(_UNREADABLE):
            return bytes(next(twin.container.demux(twin.container.streams[track.index])))

    def frames(self, track: VideoStream) -> Iterator[VideoFrame]:
        """One track's frames, from wherever the clip stands."""
        decoder = TrackDecoder(track)
        with failing_as(_UNREADABLE):
            for packet in self.container.demux(track):
                yield from decoder.decode(packet)
        decoder.finish()

    def frame_near(self, seconds: float) -> VideoFrame | None:
        """The main track's keyframe at or before a time, or None if the clip cannot seek there."""
        main = self.tracks[0]
        with suppress(av.FFmpegError):
            ticks = round(seconds / (main.time_base or 1))
            self.container.seek((main.start_time or 0) + ticks, stream=main)
            return next(self.container.decode(main), None)
        return None

    def read(self) -> Iterator[Item]:
        """Everything in the file, by track number: frames of `tracks`, and packets of the rest."""
        while self._peeked:
            yield self._peeked.popleft()
        yield from self._unread

    def _items(self) -> Generator[Item, None, None]:
        for track in self.tracks:
            track.codec_context.thread_type = "AUTO"
        decoders = {track.index: TrackDecoder(track) for track in self.tracks}
        with failing_as(_UNREADABLE):
            check_structure(self.path)
            for packet in self.container.demux():
                index = packet.stream.index
                if index in decoders:
                    yield from ((index, frame) for frame in decoders[index].decode(packet))
                elif packet.size:
                    yield index, packet
        for decoder in decoders.values():
            decoder.finish()
            if count := decoder.undecodable_start:
                self.notes.append(f"{count} frames before the first keyframe cannot be decoded")
            if decoder.timeline.moved:
                self.notes.append("frames whose timestamps were out of order were moved later")

    def _check_index(self) -> None:
        size = self.path.stat().st_size
        for track in self.tracks:
            if len(entries := track.index_entries):
                last = entries[len(entries) - 1]
                if last.pos + last.size > size:
                    raise cut_short()
