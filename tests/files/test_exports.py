"""Tests of reading database exports and API responses, and of rejecting unknown layouts."""

import json
import re
from html import escape

import pandas as pd
import pytest
from document_samples import (
    NEXIS_ARTICLES,
    build_docx,
    build_legacy_nexis_export,
    build_nexis_uni_paragraphs,
)
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT
from loopback import build_rss_feed, build_rss_item
from saved_files import read_input_file

from spacy_affect import InputError

# Title, outlet, day of May 2026, and two paragraphs.
ARTICLES = [
    (
        "Review: the café’s new menu",
        "Ellery Gazette",
        4,
        POSITIVE_TEXT,
        "LONDON: Prices stay as they are.",
    ),
    (
        "Mill fire",
        "The Harbour Post (Online)",
        13,
        NEGATIVE_TEXT,
        "Subject: a word that the crews used.",
    ),
]
EXPECTED_TEXTS = [f"{title}\n\n{first}\n\n{second}" for title, _, _, first, second in ARTICLES]
EXPECTED_METADATA = [(outlet, f"2026-05-{day:02}") for _, outlet, day, _, _ in ARTICLES]
SEPARATOR_LINE = "_" * 60


def build_proquest_export():
    blocks = ["Search Strategy\n\nSet#: S1\nSearched for: harbour"]
    for number, (title, outlet, day, first, second) in enumerate(ARTICLES, start=1):
        fields = [
            f"Document {number} of 2",
            title,
            "Author: Staff",
            f"Publication info: {outlet} ; Ellery [Ellery]{day} May 2026: 3.",
            f"https://library.example/docview/{number}",
            "Abstract: A summary by the database, which is dreadful.",
            f"Full text: {first}\n \n{second}\nCredit: By a reporter",
            "Subject: Fires; Restaurants",
            f"Title: {title}",
            f"Publication title: {outlet}; Ellery",
            f"Publication date: May {day}, 2026",
            f"ProQuest document ID: {number}",
        ]
        blocks.append("\n\n".join(fields))
    blocks.append("Contact us at: https://library.example\nDatabase copyright 2026")
    return "".join(f"{SEPARATOR_LINE}\n\n{block}\n\n" for block in blocks).replace("\n", "\r\n")


def build_accession_line(day):
    return f"Document ELLGAZ00202605{day:02}em5400001"


def list_factiva_lines():
    lines = ["Contents", "Mill fire", ""]
    for title, outlet, day, first, second in ARTICLES:
        lines += ["Local", title, "", *["A reporter"] * (day > 5), "1,204 words", f"{day} May 2026"]
        lines += ["10:15", outlet, "ELLGAZ", "1; National", "12", "English", "(c) Ellery Press", ""]
        lines += [first, "", second, "", build_accession_line(day), ""]
    return [*lines, "Search Summary"]


def iter_factiva_fields():
    for title, outlet, day, first, second in ARTICLES:
        yield from {"SE": "Local", "HD": title, "WC": "9 words", "PD": f"{day} May 2026"}.items()
        yield from {"SN": outlet, "LP": first, "TD": second, "NS": "gdis : Disasters"}.items()
        yield "AN", build_accession_line(day)


def encode_rtf(text):
    """Escape non-ASCII characters as Factiva does, with a two-byte fallback."""
    return "".join(char if char.isascii() else rf"\u{ord(char)}\'20\'3f" for char in text)


def build_rtf(body):
    return r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\footer Page 1\par}\uc2 " + body + "}"


def build_factiva_page():
    parts = []
    for title, outlet, day, first, second in ARTICLES:
        details = ["A reporter", "9 words", f"{day} May 2026", outlet]
        details += ["ELLGAZ", "English", "(c) EP"]
        parts += [f'<div>Local</div><div id="hd"><span class="enHeadline">{title}</span></div>']
        parts += [f"<div>{detail}</div>" for detail in details]
        parts += [f"<p>{text}</p>" for text in (first.replace(" ", " <b></b>"), second, "EP")]
        parts += [f"<p>{build_accession_line(day)}</p>"]
    return f"<html><head><style>{'p{}' * 40_000}</style></head><body>{''.join(parts)}</body></html>"


def build_nexis_page():
    paragraphs = []
    for number, (title, outlet, day, first, second) in enumerate(ARTICLES, start=1):
        paragraphs += [f"{number} of 2 DOCUMENTS", outlet, f"May {day}, 2026 <BR>Edition 1", title]
        paragraphs += ["<SPAN>LENGTH: </SPAN>9 words", first, second, "LOAD-DATE: June 1, 2026"]
    body = "".join(f"<BR><DIV><P><SPAN>{text}</SPAN></P>\n</DIV>\n" for text in paragraphs)
    return f"<HTML><BODY><!-- <DOC NUMBER=1> -->{body}</BODY></HTML>"


def list_guardian_results():
    return [
        {
            "id": f"news/{day}",
            "webTitle": title,
            "webPublicationDate": f"2026-05-{day:02}T10:00:00Z",
            "webUrl": f"https://paper.example/{day}",
            "fields": {
                "publication": outlet,
                "trailText": NEGATIVE_TEXT * 9,
                "body": f"{first}\n\n{second}",
            },
        }
        for title, outlet, day, first, second in ARTICLES
    ]


def build_guardian_response(results):
    return json.dumps({"response": {"status": "ok", "total": 2, "results": results}})


def build_times_response():
    documents = [
        {
            "headline": {"main": title, "print_headline": NEGATIVE_TEXT * 9},
            "abstract": first,
            "snippet": first,
            "lead_paragraph": second,
            "source": outlet,
            "pub_date": f"2026-05-{day:02}T09:00:00+0000",
        }
        for title, outlet, day, first, second in ARTICLES
    ]
    return json.dumps({"status": "OK", "response": {"docs": documents, "meta": {"hits": 2}}})


EXPORTS = {
    "proquest.txt": build_proquest_export(),
    "proquest_resaved.txt": re.sub(r"\n\s*\n", "\n", build_proquest_export()).replace(
        "l text", "l\xa0text"
    ),
    "factiva.rtf": build_rtf(r"\par ".join(map(encode_rtf, list_factiva_lines()))),
    "factiva.docx": build_docx(*list_factiva_lines()),
    "factiva.txt": "\n".join(list_factiva_lines()),
    "factiva.html": build_factiva_page(),
    "indexed.rtf": build_rtf(
        "".join(
            rf"\trowd\pard {code}\cell\pard {encode_rtf(value)}\par\cell\row "
            for code, value in iter_factiva_fields()
        )
    ),
    "indexed.html": "<html><table>"
    + "".join(
        f"<tr><td><b>{code}</b>&nbsp;</td><td><p>{value}</p></td></tr>"
        for code, value in iter_factiva_fields()
    ),
    "nexis.HTML": build_nexis_page(),
    "guardian.json": build_guardian_response(list_guardian_results()),
    "guardian_pages.jsonl": "\n".join(
        build_guardian_response(list_guardian_results()[page : page + 1]) for page in range(3)
    ),
    "guardian_results.json": json.dumps(list_guardian_results()),
    "guardian_flat.csv": pd.json_normalize(list_guardian_results()).to_csv(index=False),
    "times.json": build_times_response(),
}


def report_metadata(run_cli, path):
    """Return the outlet and date of each article that a report with no options finds."""
    run_cli("report", path, "-o", path.with_name("r.html"), "--tables", path.with_name("tables"))
    table = pd.read_csv(path.with_name("tables") / "article_scores.csv").sort_values("date")
    outlets = table.drop(columns="doc", errors="ignore").iloc[:, 0]
    return list(zip(outlets, table["date"], strict=True))


@pytest.mark.parametrize("name", EXPORTS)
def test_export_yields_texts_outlets_and_dates(run_cli, write_input_file, name):
    path = write_input_file(EXPORTS[name], name)
    assert read_input_file(path)[1] == EXPECTED_TEXTS
    assert report_metadata(run_cli, path) == EXPECTED_METADATA
    assert "2 ok" in run_cli("score", stdin=path.read_bytes()).stderr


def test_export_retains_metadata_fields(write_input_file):
    record = read_input_file(write_input_file(EXPORTS["factiva.rtf"], "a.rtf"))[0][1]
    assert (record["byline"], record["section"], record["time"]) == ("A reporter", "Local", "10:15")
    record = read_input_file(write_input_file(EXPORTS["proquest.txt"], "a.txt"))[0][0]
    assert record["url"] == "https://library.example/docview/1"
    assert record["credit"] == "By a reporter"


def test_proquest_falls_back_to_abstract(run_cli, write_input_file):
    content = build_proquest_export().replace(
        f"{NEGATIVE_TEXT}\r\n \r\n{ARTICLES[1][4]}\r\nCredit: By a reporter", ""
    )
    path = write_input_file(content, "a.txt")
    _, texts, _ = read_input_file(path)
    assert texts[1] == "Mill fire\n\nA summary by the database, which is dreadful."
    assert "1 hold only a snippet" in run_cli("score", path).stderr


@pytest.mark.parametrize("name", ["proquest.txt", "factiva.txt", "factiva.rtf", "indexed.html"])
def test_rejects_truncated_export(write_input_file, name):
    content = EXPORTS[name]
    with pytest.raises(InputError, match=r"stops inside article 2|truncated"):
        read_input_file(write_input_file(content[: content.index("a word that")], name))


@pytest.mark.parametrize("has_cover", [True, False])
def test_nexis_body_heading_is_optional(write_input_file, has_cover):
    paragraphs = build_nexis_uni_paragraphs(has_cover=has_cover)
    paragraphs[paragraphs.index("Body")] = "Text"
    start = paragraphs.index("Body")
    del paragraphs[start : start + 3]
    paragraphs.remove("Body")
    records = read_input_file(write_input_file(build_docx(*paragraphs), "a.docx"))[0]
    assert [record["title"] for record in records] == [article[0] for article in NEXIS_ARTICLES]
    assert [record["text"] for record in records] == [
        f"{POSITIVE_TEXT}\n\nThe end.",
        "",
        f"{NEXIS_ARTICLES[2][3]}\n\nThe end.",
    ]


@pytest.mark.parametrize("label", ["LÄNGE", "Longueur "])
def test_rejects_nexis_export_with_non_english_labels(write_input_file, label):
    path = write_input_file(build_legacy_nexis_export().replace("LENGTH", label), "a.txt")
    with pytest.raises(InputError, match="labels are not English"):
        read_input_file(path)


@pytest.mark.parametrize(
    "template",
    [
        "Dokument {number} von 5\n\nEllery Gazette\n\n{text}\n\n",
        "Record: {number}\n{text}\n\n",
        "{text}\n\nFin du document\n\n",
        "Headline: Story {number}\nDate: 2026-05-0{number}\n\n{text}\n\n",
        "TY  - NEWS\nAB  - {text}\nER  - \n\n",
        "Story {number}\nEllery Gazette, May {number}, 2026\n\n{text}\n\n==========\n",
        "{number}\t{text}\n",
        "{text};joy\n",
    ],
)
def test_rejects_many_records_in_unknown_layout(run_cli, write_input_file, template):
    content = "".join(template.format(number=number, text=POSITIVE_TEXT) for number in range(1, 6))
    page = f"<html><body><pre>{escape(content)}</pre></body></html>"
    paths = [
        write_input_file(content, "a.txt"),
        write_input_file(build_docx(*content.split("\n")), "a.docx"),
    ]
    for path in paths + [write_input_file(page, "a.html")] * ("\t" not in template):
        run_cli("score", path, expected_error="many records")
    assert "1 row: 1 ok" in run_cli("score", paths[0], "--single-text").stderr


@pytest.mark.parametrize(
    "content",
    [
        f"Q: How was it?\nA: {POSITIVE_TEXT}\n" * 6,
        f"Title: A book\nAuthor: Its writer\n{POSITIVE_TEXT}\nSource: the library\n\n" * 4,
        f"{POSITIVE_TEXT}\n\n*****\n\n" * 5,
        f"Date: 4 May 2026\nSource: Ellery Gazette\n\n{POSITIVE_TEXT}",
        f'["Quoted"] {POSITIVE_TEXT}',
        '"It cost 1,000 pounds," she said; nobody minded.\n' * 6,
        " " * 100_000 + POSITIVE_TEXT,
    ],
    ids=range(7),
)
def test_repetitive_prose_is_single_text(write_input_file, content):
    assert len(read_input_file(write_input_file(content, "a.txt"))[1]) == 1


@pytest.mark.parametrize(
    "content",
    [
        f'{{"text": "{POSITIVE_TEXT}"}}\n{{"text": "{NEGATIVE_TEXT}"}}\n',
        f'id,text\n1,"{POSITIVE_TEXT}"\n2,"{NEGATIVE_TEXT}"\n',
    ],
    ids=["jsonl", "csv"],
)
def test_detects_records_in_txt_file(write_input_file, content):
    assert read_input_file(write_input_file(content, "a.txt"))[1] == [POSITIVE_TEXT, NEGATIVE_TEXT]


def test_rejects_json_records_in_unknown_layout(write_input_file):
    hits = [{"_source": {"copy": text}} for text in (POSITIVE_TEXT, NEGATIVE_TEXT)]
    path = write_input_file(json.dumps({"title": "My search", "found": {"hits": hits}}), "a.json")
    with pytest.raises(InputError, match=r"2 records under 'found\.hits'"):
        read_input_file(path)


@pytest.mark.parametrize("column", ["fields.bodyText", "response.results.fields.body"])
def test_rejects_missing_nested_column(run_cli, write_input_file, column):
    path = write_input_file(EXPORTS["guardian.json"], "a.json")
    run_cli("score", path, "--text-column", column, expected_error=f"no column {column!r}")
    assert "2 ok" in run_cli("score", path, "--text-column", "fields.body").stderr


@pytest.mark.parametrize(
    "response",
    [{"version": "1.1", "title": "A happy feed", "items": []}, {"response": {"docs": []}}],
)
def test_empty_api_response_has_no_rows(write_input_file, response):
    assert read_input_file(write_input_file(json.dumps(response), "a.json"))[1] == []


def test_headline_lists_yield_outlets_and_dates(run_cli, write_input_file):
    rows = [(title, outlet, f"2026-05-{day:02}") for title, outlet, day, *_ in ARTICLES]
    media_cloud = pd.DataFrame(rows, columns=["title", "media_name", "publish_date"])
    media_cloud = media_cloud.assign(
        url="https://a.example", themes="fires and firefighters, food and drink" * 2
    )
    assert (
        report_metadata(run_cli, write_input_file(media_cloud.to_csv(index=False)))
        == EXPECTED_METADATA
    )
    articles = [
        {"title": title, "url": "https://m.a.example", "domain": outlet, "seendate": timestamp}
        for title, outlet, date in rows
        for timestamp in [date.replace("-", "") + "T101500Z"]
    ]
    path = write_input_file(json.dumps({"articles": articles}), "a.json")
    assert report_metadata(run_cli, path) == EXPECTED_METADATA


def test_google_news_yields_each_headline_once_with_outlet(run_cli, write_input_file):
    items = [
        build_rss_item(
            title=f"{title} - {outlet}",
            pubDate=f"{day} May 2026 11:00:00 GMT",
            description=escape(f'<a href="/{day}">{title}</a>&nbsp;&nbsp;<font>{outlet}</font>'),
            source=outlet,
        )
        for title, outlet, day, *_ in ARTICLES
    ]
    path = write_input_file(build_rss_feed(*items, title="harbour - Google News"), "a.xml")
    _, texts, notes = read_input_file(path)
    assert texts == [article[0] for article in ARTICLES] and "no full text" in notes
    assert report_metadata(run_cli, path) == EXPECTED_METADATA


def test_social_posts_yield_texts_and_dates(run_cli, write_input_file):
    posts = [{"record": {"text": POSITIVE_TEXT, "createdAt": "2026-05-04T18:30:00.000Z"}}]
    path = write_input_file(json.dumps({"posts": posts}), "a.json")
    assert read_input_file(path)[1] == [POSITIVE_TEXT]
    assert report_metadata(run_cli, path)[0][1] == "2026-05-04"
    comments = [
        {"subreddit": "ellery", "body": body, "created_utc": 1777896000}
        for body in (POSITIVE_TEXT, "[deleted]", "[removed]", "[ Removed by Reddit ]")
    ]
    path = write_input_file("\n".join(map(json.dumps, comments)), "a.ndjson")
    assert read_input_file(path)[1] == [POSITIVE_TEXT, "", "", ""]
    assert report_metadata(run_cli, path) == [("ellery", "2026-05-04")]
