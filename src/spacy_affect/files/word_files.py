"""Read .docx files as Word displays them with tracked changes accepted."""

import posixpath
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring, iterparse

from spacy_affect.files.documents import MAX_EXPORT_BYTES, check_file_size, read_paragraphs
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source

type _StyleFlags = dict[str | None, bool | None]

_RELATIONSHIPS_PART = "_rels/.rels"
_STYLES_PART = "word/styles.xml"
_SYMBOLS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Paragraph and run properties, the origin of moved text, and a text box's compatibility copy.
_SKIPPED_TAGS = frozenset({"pPr", "rPr", "moveFrom", "Fallback"})


def _find_main_part(package: zipfile.ZipFile) -> str:
    """Return the name of the member of `package` that holds the document's body."""
    if _RELATIONSHIPS_PART in package.namelist():
        for relationship in fromstring(package.read(_RELATIONSHIPS_PART)):
            if relationship.get("Type", "").endswith("/officeDocument"):
                return posixpath.normpath(relationship.get("Target", "")).lstrip("/")
    return "word/document.xml"


def _get_attribute(element: Element | None, name: str) -> str | None:
    """Return the attribute `name` in any namespace, since strict and transitional files differ."""
    attributes = {} if element is None else element.attrib
    return next((value for key, value in attributes.items() if key.endswith("}" + name)), None)


def _get_hidden_flag(run_properties: Element | None) -> bool | None:
    """Return whether `run_properties` hide text, or None if they inherit that."""
    vanish = None if run_properties is None else run_properties.find("{*}vanish")
    return None if vanish is None else _get_attribute(vanish, "val") not in ("0", "false", "off")


def _read_hidden_styles(package: zipfile.ZipFile) -> _StyleFlags:
    """Return the hidden flag of each style id, inherited through `basedOn`."""
    if _STYLES_PART not in package.namelist():
        return {}
    elements = fromstring(package.read(_STYLES_PART)).findall("{*}style")
    styles = [(_get_attribute(style, "styleId"), style) for style in elements]
    flags = {style_id: _get_hidden_flag(style.find("{*}rPr")) for style_id, style in styles}
    for style_id, style in styles:
        if flags[style_id] is None:
            flags[style_id] = flags.get(_get_attribute(style.find("{*}basedOn"), "val"))
    return flags


def _read_part(package: zipfile.ZipFile, name: str, hidden_styles: _StyleFlags) -> Iterator[str]:
    """Yield the visible text of each paragraph in the part `name`, tables and text boxes too."""
    fragments: list[list[str]] = [[]]
    # Whether text is hidden, for each open paragraph and run.
    is_hidden = [False]
    skip_depth = 0
    with package.open(name) as part:
        for event, element in iterparse(part, ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if tag in _SKIPPED_TAGS:
                skip_depth += 1 if event == "start" else -1
                if not skip_depth and tag in ("pPr", "rPr") and len(is_hidden) > 1:
                    style = _get_attribute(element.find(f"{{*}}{tag[0]}Style"), "val")
                    flags = _get_hidden_flag(element), hidden_styles.get(style), is_hidden[-1]
                    is_hidden[-1] = next(flag for flag in flags if flag is not None)
            elif skip_depth:
                continue
            elif event == "start":
                if tag in ("p", "r"):
                    is_hidden.append(is_hidden[-1])
                if tag == "p":
                    fragments.append([])
            elif tag in ("p", "r"):
                is_hidden.pop()
                if tag == "p":
                    yield "".join(fragments.pop()).strip()
                    element.clear()
            elif not is_hidden[-1] and (text := element.text if tag == "t" else _SYMBOLS.get(tag)):
                fragments[-1].append(text)


def read_word(source: Source) -> RecordIterator:
    """Return the records of the .docx `source`. Notes and comments are skipped, with a message.

    Raises InputError if its uncompressed XML exceeds `MAX_EXPORT_BYTES`.
    """
    with source.open_binary() as stream, zipfile.ZipFile(stream) as package:
        parts = [part for part in package.infolist() if part.filename.endswith((".xml", ".rels"))]
        check_file_size(source, sum(part.file_size for part in parts), MAX_EXPORT_BYTES)
        hidden_styles = _read_hidden_styles(package)
        for category in ("footnotes", "endnotes", "comments"):
            name = f"word/{category}.xml"
            if name in package.namelist() and any(_read_part(package, name, hidden_styles)):
                source.notify(f"{source.name}: left out the {category}.")
        paragraphs = list(_read_part(package, _find_main_part(package), hidden_styles))
    return read_paragraphs(source, paragraphs)
