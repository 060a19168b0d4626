"""Unlabelled news for the teacher to rate, mostly from AllSides (Baly and others, 2020)."""

import json
import tarfile
from pathlib import Path

import pandas as pd

from workflow.datasets.news import load_default_corpus
from workflow.datasets.public import (
    DOWNLOAD_DIRECTORY,
    download_file,
    fetch_public_file,
    get_data_directory,
    load_manifest,
)

_MAX_SAMPLE_CHARACTERS = 70_000_000


def _sample_articles(archive_path: Path) -> pd.DataFrame:
    """Return distinct articles of moderate length, round-robin by outlet and newest first."""
    with tarfile.open(archive_path, "r|gz") as tar:
        files = (tar.extractfile(member) for member in tar if "/data/jsons/" in member.name)
        records = [
            {name: record.get(name) for name in ("title", "content_original", "source", "date")}
            for record in map(json.load, filter(None, files))
        ]
    table = pd.DataFrame(records).rename(columns={"content_original": "text"})
    table = table[table["text"].str.len().between(500, 20_000)].drop_duplicates("text")
    table = table.sort_values(["date", "text"], ascending=False)
    table = table.assign(rank=table.groupby("source").cumcount()).sort_values(["rank", "source"])
    return table[table["text"].str.len().cumsum() <= _MAX_SAMPLE_CHARACTERS]


def load_allsides_articles() -> pd.DataFrame:
    """Return `title` and `content` of the local AllSides sample, or else of a downloaded one."""
    if get_data_directory():
        table = pd.read_json(fetch_public_file("news_allsides/articles.jsonl.gz"), lines=True)
    else:
        archive_path = DOWNLOAD_DIRECTORY / "news_allsides" / "repository.tar.gz"
        if not archive_path.exists():
            download_file(load_manifest()["news_allsides"]["address"], archive_path)
        table = _sample_articles(archive_path)
    return table.rename(columns={"text": "content"})[["title", "content"]]


def load_unlabelled_news() -> pd.DataFrame:
    """Return the AllSides articles, then the default corpus, which adds world news and sport."""
    default_corpus = load_default_corpus(Path("assets/NewsArticles.zip"))
    return pd.concat([load_allsides_articles(), default_corpus[["title", "content"]]])
