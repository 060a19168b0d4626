"""Test that outputs never overwrite inputs, and never contain credentials from links."""

import subprocess
import sys

import pytest
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT
from hypothesis import given
from hypothesis import strategies as st
from reporting import MONTHLY_DATES, create_report_runner, generate_article_table

from spacy_affect.text.links import redact_link

report = pytest.fixture(create_report_runner, name="report")

LEXICON = "term,valence\nmoonshot,0.8\n"
ROWS = generate_article_table(
    ("Gazette", MONTHLY_DATES[0], 6, 0.8), ("Bugle", MONTHLY_DATES[1], 6, 0.2)
)


def test_output_cannot_overwrite_lexicon(run_cli, report, tmp_path):
    (tmp_path / "tables").mkdir()
    (lexicon := tmp_path / "tables/words.csv").write_text(LEXICON, encoding="utf-8-sig")
    (link := tmp_path / "link.csv").symlink_to(lexicon)
    report(ROWS, "--lexicon", lexicon, expected_error="also an input")
    for output in (lexicon, link):
        arguments = [tmp_path / "in.csv", "--lexicon", lexicon, "-o", output]
        run_cli("score", *arguments, expected_error="also an input")
    assert lexicon.read_text(encoding="utf-8-sig") == LEXICON


def test_stdout_cannot_append_to_input(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\nGlad\n")
    with path.open("a") as stream:
        command = [sys.executable, "-m", "spacy_affect", "score", path]
        process = subprocess.run(command, stdout=stream, stderr=subprocess.PIPE)
    assert b"also an input" in process.stderr and path.read_text() == "text\nGlad\n"


def test_fetch_output_cannot_overwrite_links_file(run_cli, tmp_path):
    (path := tmp_path / "links.jsonl").write_text(content := '{"url": "none"}\n')
    run_cli("fetch", "--links", path, "-o", path, expected_error="also an input")
    assert path.read_text() == content and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_report_tables_cannot_overwrite_unrelated_file(report, tmp_path, encoding):
    (tmp_path / "tables").mkdir()
    (path := tmp_path / "tables/words.csv").write_text("word,note\nferry,check\n", encoding)
    report(ROWS, expected_error="words.csv was edited or is not a report's table")
    assert list(path.parent.iterdir()) == [path] and "check" in path.read_text(encoding)
    assert not (tmp_path / "report.html").exists()


def test_report_tables_overwrite_only_unedited_tables(report, tmp_path):
    report(ROWS)
    assert "url" in report(ROWS, "--by", "url").read_table("groups")
    (tmp_path / "tables/.affect-tables.json").unlink()
    report(ROWS, "--by", "url")
    with (tmp_path / "tables/groups.csv").open("a") as file:
        file.write("my note\n")
    report(ROWS, "--by", "url", expected_error="groups.csv was edited")


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("https://me:s3cret@a.example:8080/x", "https://a.example:8080/x"),
        ("https://me:s3/cr?e#t@x@a.example/x", "https://a.example/x"),
        ("me@mail.example:s3cret@a.example/x", "a.example/x"),
        ("https://a.example/x?API-Key=abc&id=A7&page=2", "https://a.example/x?id=A7&page=2"),
        ("https://a.example/x?z=Zx81kQ0pLm&lang=en#top", "https://a.example/x?lang=en#top"),
        ("https://a.example/x;jsessionid=A1#access_token=abc", "https://a.example/x"),
        (
            "https://a.example/?url=https%3A//me:s3cret@b.example/y",
            "https://a.example/?url=https://b.example/y",
        ),
        ("https://a.example:8080/@writer/story:1@2?p=42", None),
        ("http://[::1]:8000/@x", None),
    ],
)
def test_redact_link_removes_only_credentials(link, expected):
    assert redact_link(link) == (expected or link)


@given(st.text("ab1:/@?#&=;%.", max_size=12), st.sampled_from(["token", "X-Amz-Signature", "pwd"]))
def test_redact_link_removes_any_password_and_token(noise, name):
    link = f"https://reader:x{noise.replace('@', '')}SECRET@a.example/story?{name}=SECRET"
    assert redact_link(link) == "https://a.example/story"


@pytest.mark.parametrize("arguments", [(), ("--by", "url"), ("--by", "note")])
@pytest.mark.parametrize("scheme", ["https://", ""])
def test_report_omits_credentials(report, tmp_path, arguments, scheme):
    links = [
        f"{scheme}reader:SECRET@site{index % 2}.example/{index}?auth=SECRET"
        for index in range(len(ROWS))
    ]
    link_in_text = "https://reader:SECRET@a.example/?token=SECRET"
    rows = ROWS.drop(columns="outlet").assign(url=links, note=f"from {link_in_text}")
    rows["text"] = [
        f"{POSITIVE_TEXT} See {link_in_text} now. {NEGATIVE_TEXT} {text}" for text in rows["text"]
    ]
    result = report(rows, *arguments)
    contents = [path.read_text("utf-8") for path in [result.path, *tmp_path.glob("tables/*")]]
    assert not any("secret" in content.lower().replace("secretary", "") for content in contents[1:])
    assert "SECRET" not in contents[0] + result.console_output and "reader:" not in result.text
    if arguments != ("--by", "note"):
        assert set(result.read_table("groups").iloc[:, 0]) == {"site0.example", "site1.example"}


def test_classifier_page_omits_credentials(run_cli, tmp_path):
    rows = ROWS.assign(
        text="https://reader:SECRET@a.example/ " + ROWS["text"], label=ROWS["outlet"]
    )
    rows.loc[rows.index.repeat(3)].to_csv(tmp_path / "in.csv")
    run_cli("classify", "explore", tmp_path / "in.csv", "-o", page := tmp_path / "page.html")
    assert "a.example" in page.read_text("utf-8") and "SECRET" not in page.read_text("utf-8")


def test_unmatched_where_error_redacts_url_credentials(run_cli, write_input_file, tmp_path):
    path = write_input_file("url,text\nhttps://a.example/1,A calm day.\n")
    options = "--where", "url=https://reader:SECRET@a.example/2", "-o", tmp_path / "report.html"
    result = run_cli("report", path, *options, expected_error="url=https://a.example/2")
    assert "SECRET" not in result.output
