"""Builders of Word files and Nexis exports, for several test modules."""

import io
import textwrap
import zipfile
from xml.sax.saxutils import escape

from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT, generate_articles

WORDPROCESSINGML_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def build_docx(*paragraphs, xml="", **parts):
    """Return a .docx with `paragraphs`, then raw `xml`. `parts` are texts such as `footnotes`."""

    def build_part(tag, texts, xml=""):
        body = "".join(f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>" for text in texts) + xml
        return f'<w:{tag} xmlns:w="{WORDPROCESSINGML_NAMESPACE}"><w:body>{body}</w:body></w:{tag}>'

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as package:
        package.writestr("word/document.xml", build_part("document", paragraphs, xml))
        for name, text in parts.items():
            package.writestr(f"word/{name}.xml", build_part(name, [text]))
    return stream.getvalue()


# Title, source, date line and body.
NEXIS_ARTICLES = [
    (
        "March 3, 2026 was a fine day",
        "Ellery Gazette",
        "March 4, 2026 Wednesday 11:20 PM EST",
        POSITIVE_TEXT,
    ),
    (
        "Review: the mill fire",
        "The Harbour Post (Ellery)",
        "April 12, 2026",
        f"ELLERY: {NEGATIVE_TEXT}",
    ),
    ("Ferry news", "Ellery Gazette", "1 May 2026", generate_articles(1)[0]),
]


def build_nexis_uni_paragraphs(articles=NEXIS_ARTICLES, has_cover=True):
    """Return an export in the current layout. Its cover page always lists three articles."""
    paragraphs = ["Date and Time: Monday, 4 May 2026", "Job Number: 1", "Documents (3)"] * has_cover
    for number, article in enumerate(NEXIS_ARTICLES * has_cover, start=1):
        paragraphs += [f"{number}. {article[0]}", "Client/Matter: -None-", "News"]
    for title, source, date, body in articles:
        paragraphs += [title, source, date, "Edition 1", "Copyright 2026 Ellery Press"]
        paragraphs += ["Section:\xa0NEWS; Pg. 2", "Length:\xa040 words", "Body", body, "The end."]
        paragraphs += ["Graphic", "A grim view", "Classification", "Language:\xa0ENGLISH"]
        paragraphs += ["Load-Date:\xa0May 2, 2026", "End of Document"]
    return paragraphs


def build_legacy_nexis_export(articles=NEXIS_ARTICLES, has_cover=True):
    """Return a text export in the legacy layout. It always declares three articles."""
    blocks = ["Download Request: Selected Items: 1-2,3\nTime Of Request: Monday"] * has_cover
    for number, (title, source, date, body) in enumerate(articles, start=1):
        blocks += [line.center(80) for line in (f"{number} of 3 DOCUMENTS", source, date)]
        blocks += [title, "SECTION: NEWS; Pg. 2", "LENGTH: 40 words"]
        blocks += [textwrap.fill(body), "The end."]
        blocks += ["LOAD-DATE: May 2, 2026", "LANGUAGE: ENGLISH", "GRAPHIC: A grim\nview"]
        blocks += ["Copyright 2026 Ellery Press".center(80)]
    return "\n\n".join(blocks).replace("\n", "\r\n")
