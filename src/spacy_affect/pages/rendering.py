"""Render the Jinja templates, with every value escaped.

The template name `PACKAGE/FILE` refers to `spacy_affect/PACKAGE/templates/FILE`. The keys of
`formatting.FORMATTERS` are filters. A page that extends `pages/base.html` requires a `title`, and
may add CSS in the block `styles`. Its Content Security Policy allows only the scripts it lists:

    {% set scripts = ["report/filter.js"] %}

Scripts can read data from `<script type="application/json">{{ data | tojson }}</script>`. Plotly,
which is about 5 MB, is embedded only in pages that have a chart.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup
lazy from plotly.offline import get_plotlyjs

from spacy_affect.affects import AFFECTS, NEUTRAL_BAND
from spacy_affect.pages import colours
from spacy_affect.pages.export import to_data_uri
from spacy_affect.pages.formatting import FORMATTERS, parse_http_url
from spacy_affect.pages.tables import build_table_view
from spacy_affect.text.markup import replace_surrogates


def _read_template(name: str) -> str:
    package, file_name = name.split("/")
    return files("spacy_affect").joinpath(package, "templates", file_name).read_text("utf-8")


@cache
def _load_script(name: str) -> tuple[Markup, str]:
    """Return the code of the script `name`, and its SHA-256 for the Content Security Policy."""
    code = get_plotlyjs() if name == "plotly" else _read_template(name)
    return Markup(code), base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


class _Environment(jinja2.Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Prefer a dict's key to its method. Jinja would render `limits.clear` as `dict.clear`."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


@cache
def _get_environment() -> jinja2.Environment:
    environment = _Environment(
        loader=jinja2.FunctionLoader(_read_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= FORMATTERS | {
        "data_uri": to_data_uri,
        "script": _load_script,
        "sign_colour": colours.get_sign_colour,
        "web_address": parse_http_url,
    }
    environment.globals |= {
        "AFFECTS": AFFECTS,
        "NEUTRAL_BAND": NEUTRAL_BAND,
        "THEMES": {"light": colours.LIGHT_THEME, "dark": colours.DARK_THEME},
        "table_view": build_table_view,
    }
    return environment


def render_template(name: str, /, **context: Any) -> str:
    """Render the template `name` with the variables in `context`, replacing lone surrogates."""
    return replace_surrogates(_get_environment().get_template(name).render(context))
