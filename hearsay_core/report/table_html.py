"""A recorded table as HTML, with all its text escaped."""

from jinja2 import Environment

from hearsay_core.report import cells
from hearsay_core.report.stored import Table

_TEMPLATE = """\
<div class="hs-scroll" tabindex="0" role="group" aria-label="{{ table.title }}">
<table class="hs-table">
<thead><tr>
{% for level in table.index %}<th scope="col">{{ cells.label(level) }}</th>{% endfor %}
{% for column in table.columns %}
<th scope="col" class="{{ align[loop.index0] }}">{{ cells.label(column) }}</th>
{% endfor %}
</tr></thead>
<tbody>
{% for row in table.rows %}
<tr>
{% for name in row.key %}<th scope="row">{{ name }}</th>{% endfor %}
{% for cell in row.cells %}
{% set column = table.columns[loop.index0] %}
{% set note = cells.note_text(cell) %}
{% set interval = cells.interval_text(cell, column) %}
<td class="{{ align[loop.index0] }}">{{ cells.value_text(cell, column) }}
{%- if note == cells.NOISE %} <em>noise</em>
{%- elif note %}<sup title="{{ note }}">[{{ notes.index(note) + 1 }}]</sup>{% endif %}
{% if interval %}<br><small>{{ interval }}</small>{% endif %}</td>
{% endfor %}
</tr>
{% endfor %}
</tbody>
</table>
</div>
{% if table.caption %}<p class="hs-remark">{{ table.caption }}</p>{% endif %}
{% for note in notes %}<p class="hs-remark">[{{ loop.index }}] {{ note }}</p>{% endfor %}
"""


def table_html(table: Table) -> str:
    """Draw a table, its caption and its footnotes, but not its title."""
    notes = (cells.note_text(cell) for row in table.rows for cell in row.cells)
    template = Environment(autoescape=True, trim_blocks=True).from_string(_TEMPLATE)
    return template.render(
        table=table,
        cells=cells,
        notes=[note for note in dict.fromkeys(notes) if note not in ("", cells.NOISE)],
        align=[_style(table, place) for place in range(len(table.columns))],
    )


def _style(table: Table, place: int) -> str:
    """Name a column's CSS class. Sentences need room, or they stand one word to a line."""
    texts = [cell for row in table.rows if isinstance(cell := row.cells[place], str)]
    if not texts:
        return "hs-numeric"
    return "hs-long" if any(len(text.split()) > 4 for text in texts) else "hs-text"
