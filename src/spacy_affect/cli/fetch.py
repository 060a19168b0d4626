"""The `affect fetch` command."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click

from spacy_affect.cli.shared import PATH_TYPE, print_note
from spacy_affect.errors import InputError
lazy from spacy_affect.fetch.address_policy import parse_host, resolve_private_hosts
lazy from spacy_affect.fetch.feeds import fetch_feed
lazy from spacy_affect.fetch.links import add_links
lazy from spacy_affect.fetch.newsapi import SearchRequest, fetch_search_results, read_api_key
lazy from spacy_affect.fetch.store import ArticleStore
lazy from spacy_affect.files.dates import parse_date_range
lazy from spacy_affect.files.outputs import check_output_path
lazy from spacy_affect.files.readers import open_sources


def _build_searches(
    queries: tuple[str, ...], start: str | None, end: str | None, sources: str, limit: int
) -> list[SearchRequest]:
    """Return a NewsAPI search for each of `queries`, from --from, --to, --sources and --limit."""
    if not queries and (start or end or sources):
        raise InputError("--from, --to and --sources apply only to NewsAPI. Pass a QUERY.")
    for query in queries:
        with suppress(OSError):
            if Path(query).suffix and Path(query).is_file():
                raise InputError(f"QUERY {query} is a file. Use --links for links, -o for output.")
    start_time = None if start is None else parse_date_range(start, "--from")[0]
    end_time = None if end is None else parse_date_range(end, "--to")[1]
    source_ids = sources.replace(",", " ").split()
    return [SearchRequest(query, start_time, end_time, source_ids, limit) for query in queries]


@contextmanager
def _record_failure(failures: list[InputError]) -> Iterator[None]:
    """Append an InputError to `failures` and suppress it, so that other sources are fetched."""
    try:
        yield
    except InputError as error:
        failures.append(error)


@click.command()
@click.argument("queries", nargs=-1, metavar="[QUERY]...")
@click.option(
    "-o", "--output", type=PATH_TYPE, default="articles.jsonl", show_default=True,
    help="The file to add articles to.",
)  # fmt: skip
@click.option(
    "--feed", "feeds", multiple=True, metavar="URL", help="An RSS or Atom feed. Needs no key."
)
@click.option(
    "--links", multiple=True, metavar="FILE",
    help="Links to articles: one to a line, or a table with a url column. Implies --full-text.",
)  # fmt: skip
@click.option(
    "--full-text", is_flag=True,
    help="Follow the link of each snippet in the output, new or not, for its whole text.",
)  # fmt: skip
@click.option("--from", "start", metavar="DATE", help="The first day, such as 2026-12-01.")
@click.option("--to", "end", metavar="DATE", help="The last day, month or year.")
@click.option(
    "--sources", default="", metavar="IDS", help="NewsAPI source ids, with commas between."
)
@click.option(
    "--limit", type=click.IntRange(1), default=1000, show_default=True,
    help="The most articles for each query.",
)  # fmt: skip
@click.option(
    "--timeout", "timeout_seconds", type=click.FloatRange(0, 3600, min_open=True), default=30,
    show_default=True, metavar="SECONDS", help="The longest that one reply may take.",
)  # fmt: skip
@click.option(
    "--allow-host", "allowed_hosts", multiple=True, metavar="HOST",
    help="A host on your own network that links may lead to.",
)  # fmt: skip
def fetch(
    queries: tuple[str, ...],
    output: Path,
    feeds: tuple[str, ...],
    links: tuple[str, ...],
    full_text: bool,
    start: str | None,
    end: str | None,
    sources: str,
    limit: int,
    timeout_seconds: float,
    allowed_hosts: tuple[str, ...],
) -> None:
    """Fetch articles from NewsAPI (set NEWSAPI_KEY), feeds or links, without duplicates."""
    has_source = bool(queries or feeds or links)
    if not has_source and not (full_text and output.exists()):
        problem = f"{output} does not exist yet" if full_text else "Nothing to fetch"
        raise InputError(f"{problem}. Pass a QUERY, --feed URL or --links FILE.")
    searches = _build_searches(queries, start, end, sources, limit)
    api_key = read_api_key() if queries else None
    if queries and api_key is None:
        raise InputError("Set NEWSAPI_KEY to a key from newsapi.org, or use --feed URL.")
    if full_text := full_text or bool(links):
        # Imported before any request, so that a missing extra uses none of the NewsAPI quota.
        from spacy_affect.fetch.full_text import fetch_full_text

    store = ArticleStore(output)
    failures: list[InputError] = []
    try:
        with open_sources(links, print_note) as link_sources, ExitStack() as stack:
            check_output_path(output, link_sources)
            stack.enter_context(store)
            allowed_urls = (host if "://" in host else f"http://{host}" for host in allowed_hosts)
            store.add_trusted_hosts(resolve_private_hosts(map(parse_host, allowed_urls)))
            for source in link_sources:
                add_links(store, source, print_note)
            for url in feeds:
                with _record_failure(failures):
                    fetch_feed(store, url, print_note, timeout_seconds)
            if api_key:
                with _record_failure(failures):
                    fetch_search_results(store, api_key, searches, print_note, timeout_seconds)
            if full_text:
                fetch_full_text(store, print_note, timeout_seconds)
        if failures:
            source_count = len(feeds) + bool(api_key)
            summary = f"{len(failures)} of {source_count} sources failed. " * (source_count > 1)
            raise InputError(summary + " ".join(map(str, failures)))
    except BaseException:
        if store.added_count:
            print_note(f"Kept {store.added_count:,} new articles in {output}.")
        raise
    if has_source:
        snippets = f"{store.snippet_count:,} are snippets"
        print_note(f"Added {store.added_count:,} new articles to {output}; {snippets}.")
