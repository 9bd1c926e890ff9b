"""Stock papermill, with an output path supplied when none is given.

`make` installs this as the project environment's own `papermill`. Without it, one path is an error
on a terminal, and with piped input that notebook is overwritten.
"""

import os
import re
import sys
from pathlib import Path

from papermill import PapermillExecutionError
from papermill.cli import papermill

ROOT = Path(sys.prefix).parent


def main(arguments: list[str]) -> None:
    given = papermill.make_context("papermill", list(arguments), resilient_parsing=True).params
    source, output = given["notebook_path"], None
    if (
        source
        and source != "-"
        and not Path(source).exists()
        and (ROOT / "notebooks" / source).exists()
    ):
        arguments[arguments.index(source)] = str(ROOT / "notebooks" / source)
    if source and source != "-" and not given["output_path"] and not given["help_notebook"]:
        words = [Path(source).stem, *(word for pair in given["parameters"] or () for word in pair)]
        output = ROOT / "runs" / "by-hand" / (re.sub(r"[^\w-]+", "_", "-".join(words)) + ".ipynb")
        output.parent.mkdir(parents=True, exist_ok=True)
        arguments.append(str(output))
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    try:
        papermill.main(arguments, "papermill")
    except PapermillExecutionError as error:
        if error.ename != "HearsayError":
            raise
        sys.exit(f"papermill: {error.evalue}")
    except SystemExit as stop:
        if output and not stop.code:
            print(f"The executed notebook is {output}", file=sys.stderr)
        raise


if __name__ == "__main__":
    main(sys.argv[1:])
