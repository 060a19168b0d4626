"""Shared parts of every HTML page: one offline file that supports phones, dark mode and print.

A page is a Jinja template in its package's `templates/` directory, named `PACKAGE/FILE`:

    {% extends "pages/base.html" %}
    {% from "pages/parts.html" import chart, table %}
    {% block content %}
    <p class="lead">Valence is {{ mean | signed }}.</p>
    {{ chart(by_outlet, "outlets", "Mean valence of each outlet") }}
    {{ table(groups, "groups", formats={"mean": "signed", "p": "p_value"}) }}
    {% endblock %}

    by_outlet = charts.plot_means(names, means, lows, highs, axis_title="valence")
    html = render_template("report/oil.html", title="Oil", mean=0.2, by_outlet=by_outlet, groups=df)

| Module | Contents |
|---|---|
| `rendering` | `render_template`, the Jinja filters, and the loading of scripts |
| `templates/parts.html` | The macros chart, table, choice, link, score, marked, key and meter |
| `templates/page.css` | The CSS classes lead, note, warning, figures, grid, card and screen |
| `charts` | Mean plots, bar charts, histograms and heat maps |
| `series` | Line charts and scatter plots, with legends |
| `figure` | The Plotly layout that all charts share |
| `formatting` | Number formats, label shortening and URL validation |
| `colours` | The light and dark themes |
| `highlighting` | Splitting a text at its affect words |
| `tables`, `export` | Table cells; CSV export and the page's output file |

Pass user text unescaped: templates and charts escape it.
"""
