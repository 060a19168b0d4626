"""Write the README's screenshot: the top of a report on the default corpus, in two columns."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from workflow.datasets.news import load_default_corpus
from workflow.step import run_step

# The selected sections show only statistics: we may not publish the articles' text.
_TWO_COLUMN_SCRIPT = """() => {
  const elements = [...document.querySelector("main").children];
  const findIndex = selector => elements.findIndex(element => element.matches(selector));
  const left = elements.slice(0, findIndex(".choice") + 1);
  const right = elements.slice(findIndex("#over-time"), findIndex("#voices"));
  const columns = [left, right].map(children => {
    const column = document.createElement("div");
    column.append(...children.filter(element => !element.matches("details")));
    return column;
  });
  document.querySelector("main").replaceChildren(...columns);
}"""
_STYLE = """main { display: grid; grid-template-columns: 800px 920px; gap: 40px; max-width: none;
  padding: 24px; }
#over-time { margin: 0 0 8px; padding: 0; border: 0; }
.save { display: none; }"""


def main(archive: Path, picture: Path) -> None:
    """`archive` is where the default corpus is kept. It is downloaded if it is not there."""
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        articles, report = Path(directory, "articles.jsonl"), Path(directory, "report.html")
        load_default_corpus(archive).to_json(articles, orient="records", lines=True)
        command = [sys.executable, "-m", "spacy_affect", "report", str(articles), "-o", str(report)]
        subprocess.run([*command, "--title", "Nine news outlets, winter 2016–17"], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1808, "height": 600})
        page.goto(report.as_uri())
        page.add_style_tag(content=_STYLE)
        page.evaluate(_TWO_COLUMN_SCRIPT)
        page.wait_for_timeout(5000)
        screenshot = page.screenshot(full_page=True)
    image = Image.open(io.BytesIO(screenshot)).quantize(128, Image.Quantize.MAXCOVERAGE)
    image.save(picture, optimize=True)


if __name__ == "__main__":
    run_step(main)
