import pytest
import yaml

from validation.readers.yaml_editor import YamlEditor, fields_of
from validation.schema.shipped import shipped
from validation.workflow.setup.library_protocols import LibraryProtocol

TEXT = """\
# About the file
id: ÉTÉ  # its name
tests:
  # First heading
  - id: A
    sizes: &sizes [1, 2]
  - title: "id: not this one"
    id: B
    sizes: *sizes

  # Second heading
  - {id: C}  # on one line
  - id: D
"""


def test_an_edit_changes_the_data_and_no_comment_of_what_stays():
    editor = YamlEditor(TEXT)
    first, second, third, last = fields_of(editor.root)["tests"].value
    editor.replace(fields_of(editor.root)["id"], "a: b")
    editor.insert_after(first, "id", "verifies: [URS-01]\n")
    for item in second, third:
        editor.remove_item(item)
    editor.replace(fields_of(last)["id"], "1.10")
    kept = "  # First heading\n  - id: A\n    verifies: [URS-01]\n    sizes: &sizes [1, 2]\n"
    kept += "\n  # Second heading\n  - id: '1.10'\n"
    assert editor.text(below="tests") == kept
    assert editor.text() == f"# About the file\nid: 'a: b'  # its name\ntests:\n{kept}"


@pytest.mark.parametrize("name", ["iq", "oq", "oq-quick", "oq-open-faults", "pq"])
def test_a_drafted_protocol_is_the_librarys_but_for_what_was_asked(name):
    def load(text):
        return yaml.load(text, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)

    source = (shipped("protocols") / f"{name}.yaml").read_text("utf-8")
    library = load(source)
    last = library["tests"][-1]["id"]
    text = LibraryProtocol(name, "URS-07", lambda test: test["id"] != last).text("X-1", "device: cpu\n")
    tests = [test | {"verifies": ["URS-07"]} for test in library["tests"][:-1]]
    assert load(text) == library | {"id": "X-1", "device": "cpu", "tests": tests}
    headings = [line for line in source.splitlines() if line.startswith(("#", "  #"))]
    assert [line for line in text.splitlines() if line.startswith(("#", "  #"))] == headings
