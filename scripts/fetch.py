"""Collect the training articles, and write their distinct texts to `output` as JSON Lines.

The sources are NewsAPI results for `queries` (if NEWSAPI_KEY is set), the file or directory
`own_articles`, and the default corpus. The boolean options are strings, as project.yml passes them.
"""

import json
from pathlib import Path

import click

from spacy_affect.errors import InputError
from spacy_affect.fetch import newsapi
from spacy_affect.fetch.store import ArticleStore
from spacy_affect.files.articles import FORMAT_KEY, FORMAT_VERSION
from spacy_affect.files.atomic import write_atomically
from spacy_affect.files.documents import read_lines
from spacy_affect.files.readers import open_sources
from spacy_affect.files.rows import read_rows
from spacy_affect.files.source import Source
from workflow.datasets.news import DEFAULT_CORPUS_CREDIT, iter_article_texts, load_default_corpus
from workflow.step import run_step


def fetch_queries(api_key: str, queries_path: Path, store_path: Path) -> None:
    """Add NewsAPI's results for each line of `queries_path` to the store at `store_path`.

    Lines that start with "#" are comments. If the quota runs out, the results so far are kept.
    """
    batches = read_rows([Source(queries_path, str(queries_path))], reader=read_lines)
    lines = [text.strip() for batch in batches for text in batch.texts]
    searches = [newsapi.SearchRequest(line) for line in lines if not line.startswith("#")]
    store = ArticleStore(store_path)
    try:
        with store:
            newsapi.fetch_search_results(store, api_key, searches, print)
    except newsapi.QuotaError as error:
        print(f"{error} Going on with what was fetched.")
    finally:
        print(f"Added {store.added_count:,} new articles to {store_path}.")


def fetch_linked_articles(store_path: Path) -> None:
    """Fetch the full text of the articles at `store_path`. Needs the `fulltext` extra."""
    from spacy_affect.fetch.full_text import fetch_full_text

    with ArticleStore(store_path) as store:
        fetch_full_text(store, print)


def parse_boolean_option(option: str, value: str) -> bool:
    """Return `value` as a bool. Raises InputError, naming `option`, if it is not one."""
    try:
        return bool(click.BOOL.convert(value, None, None))
    except click.BadParameter:
        raise InputError(f"{option} takes true or false, not {value!r}.") from None


def parse_quoted_path(argument: str) -> Path:
    """Return `argument` as a path, without the enclosing quotes that weasel keeps on Windows."""
    is_quoted = len(argument) > 1 and argument[0] == argument[-1] == '"'
    return Path(argument[1:-1] if is_quoted else argument)


def main(
    queries: Path,
    own_articles: str,
    output: Path,
    use_default: str = "true",
    full_text: str = "false",
) -> None:
    user_path = parse_quoted_path(own_articles)
    use_default_corpus = parse_boolean_option("--use-default", use_default)
    use_full_text = parse_boolean_option("--full-text", full_text)
    store_path = output.with_name("newsapi.jsonl")
    if api_key := newsapi.read_api_key():
        fetch_queries(api_key, queries, store_path)
    else:
        print("NEWSAPI_KEY is not set, so nothing is fetched from NewsAPI.")
    if use_full_text:
        fetch_linked_articles(store_path)
    input_paths = [store_path] if store_path.exists() else []
    if not user_path.is_dir() or any(user_path.iterdir()):
        input_paths.append(user_path)
    if use_default_corpus:
        print(f"Using the default corpus: {DEFAULT_CORPUS_CREDIT}.")
        table = load_default_corpus(output.with_name("NewsArticles.zip"))
        corpus_path = output.with_name("default_corpus.jsonl")
        table.to_json(corpus_path, orient="records", lines=True)
        input_paths.append(corpus_path)
    with open_sources(input_paths, print) as sources:
        texts = dict.fromkeys(iter_article_texts(sources))
    if not texts:
        raise InputError(f"There are no articles. Set NEWSAPI_KEY, or put files in {user_path}.")
    with (
        write_atomically(output) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as file,
    ):
        file.writelines(
            json.dumps({"text": text, FORMAT_KEY: FORMAT_VERSION}) + "\n" for text in texts
        )
    print(f"{len(texts):,} articles are in {output}.")


if __name__ == "__main__":
    run_step(main)
