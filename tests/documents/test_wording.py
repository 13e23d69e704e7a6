"""The code and `templates/wording/` agree, also in branches that no other test takes."""

import ast

import pytest
from jinja2 import meta

from validation.documents.content.wording import Wording, environment
from validation.schema.shipped import PACKAGE, shipped

PARTS = {
    "table": ("caption", "header", "note"),
    "section": ("title", "text"),
    "table_section": ("title", "text", "caption", "header", "note"),
}


def tags_in(entry):
    if isinstance(entry, str):
        return meta.find_undeclared_variables(environment().parse(entry))
    return set().union(*map(tags_in, entry.values() if isinstance(entry, dict) else entry))


def calls():
    """The file of wording, method, key and fields of each call on a module's `WORDS`."""
    for path in sorted(PACKAGE.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        if '\nWORDS = Wording("' not in source:
            continue
        file = source.split('\nWORDS = Wording("')[1].partition('"')[0]
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(ast.Attribute(ast.Name("WORDS"), method), [ast.Constant(key), *_], keywords):
                    yield file, method, key, {keyword.arg for keyword in keywords}


def test_every_call_names_an_entry_and_gives_each_field_that_it_prints():
    checked = list(calls())
    assert len(checked) > 150
    for file, method, key, fields in checked:
        entry = Wording(file).entry(key)
        if method in PARTS:
            entry = [entry.get(part, "") for part in PARTS[method]]
        elif method in ("text", "texts"):
            assert isinstance(entry, str if method == "text" else list), (file, key)
        if method != "entry" and None not in fields:
            assert tags_in(entry) <= fields, (file, key)


@pytest.mark.parametrize("path", sorted((shipped("templates") / "wording").iterdir()), ids=lambda p: p.stem)
def test_no_key_is_written_twice(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    keys = [line.partition(":")[0] for line in lines if line[:1].isalpha()]
    assert sorted(keys) == sorted(set(keys))


def test_users_text_is_a_value_and_never_a_template():
    typed = "{{ 7*7 }} {% x %} <b> & No"
    assert Wording("releases").section("cause", text=typed).text == [typed]
