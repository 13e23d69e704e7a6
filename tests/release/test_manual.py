"""The manual points only at what exists."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.name}: {link}"


def test_every_link_leads_somewhere():
    assert [link for page in PAGES for link in broken_links(page)] == []


def test_a_broken_link_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("# A `title`\n[1](#a-title) [2](#other) [3](b.md)")
    assert list(broken_links(page)) == ["a.md: #other", "a.md: b.md"]


def test_every_module_that_is_named_exists():
    folders = "|".join(path.name for path in (ROOT / "validation").iterdir() if path.is_dir())
    pattern = rf"`((?:validation|tests|benchmarks|{folders})/[\w/]+\.py)`"
    named = {name for page in PAGES for name in re.findall(pattern, prose(page))}
    assert len(named) > 20
    assert {n for n in named if not (ROOT / n).exists() and not (ROOT / "validation" / n).exists()} == set()
