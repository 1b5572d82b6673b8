"""The manual's pages, and the code that they show."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEGULA_BUILD", ROOT / "build" / "release")).resolve()
DOCS = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))
PAGES = ["README.md", "CHANGELOG.md", *DOCS]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def text_of(page):
    return (ROOT / page).read_text()


def prose_of(page):
    return FENCE.sub("", text_of(page))


def blocks_of(page, language):
    return [code for tag, code in FENCE.findall(text_of(page)) if tag == language]


def commands_of(page):
    """Each on one line, without its comment."""
    lines = "".join(blocks_of(page, "sh")).replace("\\\n", " ").splitlines()
    return [" ".join(re.sub(r"\s# .*", "", line).split()) for line in lines if line.strip()]
