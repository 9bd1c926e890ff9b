"""A recorded table as HTML, with all its text escaped."""

from functools import cache

from jinja2 import Environment, Template

from hearsay_core.metrics.notes import NOT_SIGNIFICANT, Footnotes, in_plain_words
from hearsay_core.report import cells
from hearsay_core.report.names import JOINT, Names
from hearsay_core.report.stored import Table

_USERS_OWN = ("generator", "family", "speaker", "setting", "filename", "clip")
"""Levels whose values are never HEARSAY's names, however they are spelt."""
_TEMPLATE = """\
{% macro tipped(text, tip) -%}
{% if tip %}<span class="hs-tip" tabindex="0" title="{{ tip }}">{{ text }}</span>
{%- else %}{{ text }}{% endif %}
{%- endmacro %}
<div class="hs-scroll" tabindex="0" role="group" aria-label="{{ table.title }}">
<table class="hs-table">
<thead><tr>
<th scope="col">{{ table.index | select | join(joint) | replace("_", " ") }}</th>
{% for column in table.columns %}
<th scope="col" class="{{ align[loop.index0] }}">
{{- tipped(cells.label(column, names), cells.meaning(column, names)) }}</th>
{% endfor %}
</tr></thead>
<tbody>
{% for row in table.rows %}
{% set row_number = loop.index0 %}
<tr>
<th scope="row">
{%- for name in row.key %}
{% set is_own = table.index[loop.index0] in users_own %}
{% if not (names.meaning(name) and name == loop.previtem | default("")) %}
{{- "" if loop.first else joint }}
{{- name if is_own else tipped(names.shown(name), names.meaning(name)) }}
{%- endif %}
{%- endfor %}</th>
{% for cell in row.cells %}
{% set column = table.columns[loop.index0] %}
{% set note = cells.note_text(cell) %}
{% set interval = cells.interval_text(cell, column) %}
<td class="{{ align[loop.index0] }}"
{%- if anchored %} id="{{ cell_anchor(table.name, row_number, loop.index0) }}"{% endif %}>
{{- names.in_text(cells.value_text(cell, column)) }}
{%- if note and note != not_significant %}
<sup title="{{ note }}">{{ footnotes.mark(in_plain_words(note)) }}</sup>{% endif %}
{% if interval %}<br><small>{{ interval }}</small>{% endif %}
{% if note == not_significant %}<br><em>{{ cells.NOT_SIGNIFICANT_TEXT }}</em>{% endif %}</td>
{% endfor %}
</tr>
{% endfor %}
</tbody>
</table>
</div>
{% if table.caption %}<p class="hs-remark">{{ names.in_text(table.caption) }}</p>{% endif %}
{% for line in footnotes.lines() %}<p class="hs-remark">{{ line }}</p>{% endfor %}
"""


def table_html(table: Table, names: Names, anchored: bool = False) -> str:
    """Draw a table, its caption and its footnotes, but not its title.

    If it is ``anchored``, a link can lead to each cell.
    """
    align = [_style(table, place) for place in range(len(table.columns))]
    return _template().render(
        table=table, names=names, anchored=anchored, footnotes=Footnotes(), align=align
    )


def cell_anchor(table: str, row: int, column: int) -> str:
    """Return the HTML id of a cell."""
    return f"cell-{table}-{row}-{column}"


@cache
def _template() -> Template:
    shared: dict[str, object]
    shared = {"cells": cells, "cell_anchor": cell_anchor, "in_plain_words": in_plain_words}
    shared |= {"joint": JOINT, "not_significant": NOT_SIGNIFICANT, "users_own": _USERS_OWN}
    return Environment(autoescape=True, trim_blocks=True).from_string(_TEMPLATE, shared)


def _style(table: Table, place: int) -> str:
    """Name a column's CSS class. Sentences need room, or they stand one word to a line."""
    column = [row.cells[place] for row in table.rows]
    texts = [cell for cell in column if isinstance(cell, str)]
    if not texts:
        return "hs-numeric"
    return "hs-long" if any(len(text.split()) > 4 for text in texts) else "hs-text"
