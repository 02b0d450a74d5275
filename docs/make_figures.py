"""Runs the `sh` and `python` blocks of the manual, and keeps the figures that its pages show."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_page(page, folder):
    """In order, in a folder that has the samples. Returns the figures that the page's blocks made."""
    shutil.copytree(ROOT / "sample_images", folder / "sample_images")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    runners = {"sh": ["bash", "-eo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        subprocess.run([*runners[language], code], cwd=folder, env=environment, check=True)
    return [folder / name for name in sorted(shown_figures()) if (folder / name).exists()]


def shown_figures():
    return {name for page in PAGES for name in re.findall(r"figures/([\w.-]+)\)", page.read_text("utf-8"))}


if __name__ == "__main__":
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            for figure in run_page(page, Path(folder)):
                shutil.copy(figure, ROOT / "docs/figures")
