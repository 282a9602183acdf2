"""Write the generated parts of the manual: `python -m docs.refresh [reference]`."""

from pathlib import Path

from docs import reference

if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference.page())
