"""Writing a report: its figures, its tables, and one page that holds them all."""

import base64
import html
from functools import partial
from pathlib import Path

import matplotlib

from jaxmarl.storage.writing import writing_to
from jaxmarl.views import pictures, report_figures, tables
from jaxmarl.views.comparison import Comparison

PAGE = "index.html"
DPI = 300
_TEMPLATE = Path(__file__).parent / "page/report.html"


def write(comparison: Comparison, folder: Path) -> None:
    readable = comparison.tables()
    texts = {f"{name}.tex": table.as_latex() for name, table in readable.items()}
    texts |= {f"{name}.md": table.as_markdown() for name, table in readable.items()}
    texts |= {f"{name}.csv": tables.as_csv(rows) for name, rows in comparison.records().items()}
    parts = [f'<p class="note">{html.escape(note)}</p>' for note in comparison.notes]
    for name, (draw, title) in report_figures.FIGURES.items():
        if name == "improvement" and not comparison.improvement:
            _remove(folder, [f"{name}.{kind}" for kind in ("png", "pdf", "md", "tex")])  # an earlier report's
            continue
        picture = folder / f"{name}.png"
        with matplotlib.rc_context(report_figures.STYLE):  # type: ignore[arg-type]
            pictures.save(partial(draw, comparison), picture, folder / f"{name}.pdf", dpi=DPI)
        encoded = base64.b64encode(picture.read_bytes()).decode()
        parts += [f"<h2>{title}</h2>", f'<img alt="{title}" src="data:image/png;base64,{encoded}">']
        parts += [readable[name].as_html()] if name in readable else []
    texts[PAGE] = _TEMPLATE.read_text("utf-8").replace("<!-- report -->", "\n".join(parts))
    for name, text in texts.items():
        with writing_to(folder / name):
            (folder / name).write_bytes(text.encode())


def _remove(folder: Path, names: list[str]) -> None:
    for name in names:
        with writing_to(folder / name):
            (folder / name).unlink(missing_ok=True)
