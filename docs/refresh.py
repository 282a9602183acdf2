"""Write what is generated in the manual: `python -m docs.refresh [reference] [tutorials]`, by default both."""

import contextlib
import io
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from docs import reference
from gamelearn.settings import reference as settings

DOCS = Path(__file__).parent
# A block of Python, and what it prints if a block of text follows at once.
STEP = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?P<shown>\n```text\n.*?^```\n)?", re.MULTILINE | re.DOTALL
)


def run(text: str) -> tuple[str, dict]:
    """Run a page's Python here. Returns the page with today's output, and the variables that it made."""
    variables: dict = {}

    def step(found: re.Match) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(found["code"], variables)
        output = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        return f"```python\n{found['code']}```\n" + (f"\n```text\n{output}```\n" if output else "")

    return STEP.sub(step, text), variables


def tutorials() -> None:
    for page in DOCS.glob("tutorial-*.md"):
        with TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("examples").symlink_to(DOCS.parent / "examples")
            page.write_text(run(page.read_text())[0])
            for picture in Path().glob("*.png"):
                shutil.copy(picture, DOCS / "images")


def references() -> None:
    (DOCS / "reference.md").write_text(reference.page())
    page = DOCS / "settings.md"
    page.write_text(f"{page.read_text().partition('### Top level')[0]}{settings.reference()}\n")


if __name__ == "__main__":
    parts = {"reference": references, "tutorials": tutorials}
    for name in sys.argv[1:] or parts:
        parts[name]()
