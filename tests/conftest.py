"""Fixtures and pytest hooks that all test modules share."""

import json
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner
from hypothesis import settings

import spacy_affect
from spacy_affect.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
# A shell starts background jobs with interrupts ignored, and the tests that send one would fail.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail whatever would be skipped.")


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Must not be skipped. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.fixture(autouse=True)
def _clear_environment_variables(monkeypatch):
    for name in ("NEWSAPI_KEY", "NEWSAPI_URL", "AFFECT_DATA"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def nlp():
    return spacy_affect.load()


@pytest.fixture(scope="session")
def run_cli():
    """Run the command. With `expected_error`, expect one line of error that holds those words."""

    def run(*arguments, expected_error=None, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        if expected_error is None:
            assert result.exit_code == 0, result.output
        else:
            assert result.exit_code != 0
            errors = [line for line in result.output.splitlines() if line.startswith("Error")]
            assert len(errors) == 1 and expected_error in errors[0], result.output
        return result

    return run


@pytest.fixture
def write_input_file(tmp_path):
    def save(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def mock_server():
    """A loopback server. Set `handle_query` to a function from the query to a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            httpd.requests.append(
                {"path": self.path, "key": self.headers["Authorization"], **query}
            )
            status, body = httpd.handle_query(query)
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.requests, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()


@pytest.fixture
def page():
    """A Chromium page. Nothing that it shows may raise an error or open a dialog."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        tab, errors = browser.new_page(), []
        tab.on("pageerror", errors.append)
        tab.on("dialog", errors.append)
        yield tab
        browser.close()
    assert errors == []
