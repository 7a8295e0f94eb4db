"""A script: decodes a video with PyAV and does nothing else; with `grey` after its path, converts each frame too."""

import sys
from contextlib import suppress

import av
from av.video.reformatter import VideoReformatter


def decode(path: str, grey: bool) -> None:
    converter = VideoReformatter()
    with av.open(f"file:{path}") as container:
        for packet in container.demux(container.streams.video[0]):
            with suppress(av.FFmpegError):
                for picture in packet.decode():
                    if grey:
                        converter.reformat(picture, format="gray", dst_color_range="JPEG", threads=1).to_ndarray()


if __name__ == "__main__":
    decode(sys.argv[1], sys.argv[2:] == ["grey"])
