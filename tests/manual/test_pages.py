"""Links lead somewhere, and the reference names all that tests/promises lists as public."""

import re

import pytest
from pages import PAGES, ROOT, prose_of, text_of


def links_of(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if not link.startswith("https://"):
            name, _, anchor = link.partition("#")
            yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path), path


@pytest.mark.parametrize("page", PAGES)
def test_the_files_that_a_page_names_exist(page):
    folders = "bench|demo|embedded|examples|include|requirements|scripts|src|tests"
    paths = re.findall(rf"`((?:{folders})/[\w./-]+)`", prose_of(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links_of("README.md")}
    assert [page for page in PAGES[1:] if ROOT / page not in linked] == []


@pytest.mark.parametrize(
    ("listing", "pattern", "pages"),
    [
        ("flags", r"^(?:tegula|tegula \w+) (--?[\w-]+)", "cli split profiling verifying"),
        ("flags", r"^(tegula \w+)$", "cli"),
        ("flags", r"^tegula-sweep (--?[\w-]+)", "sweeps"),
        ("flags", r"^(?:dla_aot_splitter|tegula-emulator) (--?[\w-]+)", "split"),
        ("symbols", r"^libtegula.so (\w+)", "library"),
        ("cpp_headers", r"^tegula::v1(?:::(?!detail)\w+)*: [^(]*?(\w+)(?:\(| :)", "library"),
        ("python", r"^(?:\w+\.|.*: keyword |.*: argument \d+ )?(\w+)", "python"),
        (
            "json_keys",
            r"^(?!targets NAME|ops).*\.(\w+):",
            "cli split profiling verifying sweeps evaluating exporting",
        ),
    ],
)
def test_the_reference_is_complete(listing, pattern, pages):
    lists = ROOT.glob(f"tests/promises/*released/{listing}.txt")
    names = re.findall(pattern, "".join(path.read_text() for path in lists), re.M)
    text = "".join(text_of(f"docs/{page}.md") for page in pages.split())
    assert names
    assert {n for n in names if not re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", text)} == set()
