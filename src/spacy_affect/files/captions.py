"""Read WebVTT and SubRip captions, without their timestamps."""

import html
import io

lazy import webvtt
lazy from webvtt.errors import MalformedCaptionError, MalformedFileError

from spacy_affect.errors import InputError
from spacy_affect.files.documents import read_content
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source


def read_captions(source: Source) -> RecordIterator:
    """Yield one record for `source`, or with --lines one for each caption line.

    A rolling caption repeats the last lines of the previous one, and these are kept only once.
    Raises InputError if the file is malformed.
    """
    content = read_content(source).lstrip()
    caption_format = "vtt" if content.startswith("WEBVTT") else "srt"
    try:
        captions = webvtt.from_buffer(io.StringIO(content, None), format=caption_format)
    except (MalformedFileError, MalformedCaptionError) as error:
        raise InputError(
            f"{source.name} is not a valid .{caption_format} file ({error}). Export it again."
        ) from None
    transcript: list[str] = []
    previous_lines: list[str] = []
    previous_end = ""
    for caption in captions.captions:
        lines = list(filter(None, map(str.strip, html.unescape(caption.text).splitlines())))
        sizes = range(len(lines), 0, -1) if caption.start <= previous_end else ()
        overlap = next((size for size in sizes if previous_lines[-size:] == lines[:size]), 0)
        transcript += lines[overlap:]
        previous_lines, previous_end = lines or previous_lines, caption.end
    if source.options.lines:
        for number, line in enumerate(transcript, start=1):
            yield f"{source.name}, caption line {number}", {"text": line}
    else:
        yield source.name, {"file": source.name, "text": " ".join(transcript)}
