"""Browser checks that every page must pass. Each function takes the Playwright `page` fixture.

Call `open_page` first, then `check_page_rendering` or its parts, and `check_markup_escaped`.
"""

import codecs
import io
from pathlib import Path

import pandas as pd

PHONE_VIEWPORT = {"width": 390, "height": 844}
DESKTOP_VIEWPORT = {"width": 1200, "height": 900}
# Unless it is escaped, this is parsed as markup in HTML, in a script element and in Plotly labels.
INJECTION_MARKUP = (
    '</script><img id="planted" src=x onerror=alert(1)><a href="javascript:alert(1)">a</a>&lt;'
)

_ARE_CHARTS_DRAWN_JS = """() => [...document.querySelectorAll('.plot')]
  .filter(plot => plot.checkVisibility())
  .every(plot => drawnPlotStates.get(plot) ===
    `${plot.parentElement.clientWidth} ${darkThemeQuery.matches ? 'dark' : 'light'} false`)"""

_COLLECT_TEXT_ELEMENTS_JS = """const textElements = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    if (walker.currentNode.data.trim() && element.checkVisibility()
        && !element.closest('#js-plotly-tester')) textElements.push(element);
  }"""

_FIND_SMALL_OR_CLIPPED_TEXT_JS = f"""() => {{ {_COLLECT_TEXT_ELEMENTS_JS}
  return textElements.filter(element => {{
    const scale = element.getScreenCTM?.(), plot = element.closest('.plot .main-svg');
    const size = parseFloat(getComputedStyle(element).fontSize);
    if (size * (scale ? Math.hypot(scale.a, scale.b) : 1) < 10.9) return true;
    if (!plot) return false;
    const inner = element.getBoundingClientRect(), outer = plot.getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 2
      || inner.top < outer.top - 2 || inner.bottom > outer.bottom + 2;
  }}).map(element => element.textContent); }}"""

_FIND_LOW_CONTRAST_TEXT_JS = f"""() => {{ {_COLLECT_TEXT_ELEMENTS_JS}
  const context = new OffscreenCanvas(1, 1).getContext('2d', {{willReadFrequently: true}});
  const computeLuminance = layers => {{
    for (const layer of ['white', ...layers]) {{
      context.fillStyle = layer;
      context.fillRect(0, 0, 1, 1);
    }}
    const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map(value => value / 255)
      .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }};
  return textElements.filter(element => {{
    const backgrounds = [];
    for (let ancestor = element; ancestor; ancestor = ancestor.parentElement)
      backgrounds.unshift(getComputedStyle(ancestor).backgroundColor);
    const style = getComputedStyle(element);
    const foreground = element instanceof SVGElement ? style.fill : style.color;
    const ratio = computeLuminance([...backgrounds, foreground]) / computeLuminance(backgrounds);
    return Math.max(ratio, 1 / ratio) < 4.5;
  }}).map(element => element.textContent); }}"""


def wait_for_charts(page):
    """Wait up to 30 seconds until every visible chart is drawn for the current width and theme."""
    for _ in range(600):
        if page.evaluate(_ARE_CHARTS_DRAWN_JS):
            return
        page.wait_for_timeout(50)
    raise AssertionError("The charts were not drawn within the timeout of 30 seconds.")


def open_page(page, location):
    """Open `location`, a path or local URL. Assert that it makes no request and logs no error."""
    requested_urls, errors = [], []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(location.as_uri() if isinstance(location, Path) else location)
    wait_for_charts(page)
    assert [url for url in requested_urls if not url.startswith(("data:", "blob:"))] == [page.url]
    assert errors == []


def check_phone_layout(page):
    """Assert that at 390 px nothing overflows, and no text is under 11 px or clipped by a chart."""
    page.set_viewport_size(PHONE_VIEWPORT)
    wait_for_charts(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_VIEWPORT["width"]
    assert (illegible_texts := page.evaluate(_FIND_SMALL_OR_CLIPPED_TEXT_JS)) == [], illegible_texts


def check_themes(page):
    """Assert that the page follows the system theme, with a text contrast of 4.5:1 in both."""
    backgrounds = set()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        wait_for_charts(page)
        backgrounds.add(
            page.evaluate("getComputedStyle(document.querySelector('.affect')).background")
        )
        assert (low_contrast_texts := page.evaluate(_FIND_LOW_CONTRAST_TEXT_JS)) == [], (
            scheme,
            low_contrast_texts,
        )
    assert len(backgrounds) == 2


def check_print_layout(page):
    """Assert that, printed from the dark theme, every table is visible and all content fits."""
    page.emulate_media(color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    hidden_or_clipped_tables = page.evaluate(
        """[...document.querySelectorAll('table')].filter(table => !table.closest('.screen'))
        .filter(table => !table.checkVisibility() || table.getBoundingClientRect().right > 701)
        .map(table => table.id || table.textContent)"""
    )
    assert hidden_or_clipped_tables == [], hidden_or_clipped_tables
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.locator(".plot:visible:not(:has(svg))").count() == 0
    assert (low_contrast_texts := page.evaluate(_FIND_LOW_CONTRAST_TEXT_JS)) == [], (
        low_contrast_texts
    )
    page.emulate_media(media="screen", color_scheme="light")
    page.evaluate("dispatchEvent(new Event('afterprint'))")


def check_page_rendering(page):
    """Run the phone, theme and print checks, and then restore the desktop viewport."""
    check_phone_layout(page)
    check_themes(page)
    check_print_layout(page)
    page.set_viewport_size(DESKTOP_VIEWPORT)
    wait_for_charts(page)


def check_markup_escaped(page):
    """Assert that markup such as `INJECTION_MARKUP` created no element, handler or unsafe link."""
    assert page.locator("#planted, [onerror], [onload], .plot a, img[src='x']").count() == 0
    links = page.eval_on_selector_all(
        "a:not([download])", "links => links.map(link => link.getAttribute('href'))"
    )
    assert all(link.lower().startswith(("http://", "https://", "#")) for link in links), links


def _download_file(page, selector):
    with page.expect_download() as download:
        page.locator(selector).dispatch_event("click")
    return Path(download.value.path()).read_bytes()


def download_table(page, name):
    """Return the CSV download of the table `name` as a DataFrame."""
    data = _download_file(page, f"a[download='{name}.csv']")
    assert data.startswith(codecs.BOM_UTF8)
    return pd.read_csv(io.BytesIO(data))


def download_chart_svg(page, name):
    """Return the SVG download of the chart `name` as a string."""
    return _download_file(page, f"#chart-{name} .save").decode()
