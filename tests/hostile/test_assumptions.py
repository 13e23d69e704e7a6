"""What the vendors' libraries and the standards allow, beyond their usual answers."""

import sys
from types import SimpleNamespace

import pynvml
import pytest

from tests.hostile.support import unzipped, zipped
from tests.support import nvml
from tests.support.command import qualify
from validation.agent.performance import gpus
from validation.documents.render import template
from validation.portable.errors import NotMeasuredError


@pytest.mark.needs("cc")
def test_a_newer_nvml_fails_no_sound_card(tmp_path, bare):
    changes = {
        "nvmlDeviceGetArchitecture": 13,
        "nvmlDeviceGetRetiredPagesPendingStatus": nvml.error(26),  # NVML_ERROR_DEPRECATED
        "nvmlDeviceGetTotalEccErrors": nvml.error(pynvml.NVML_ERROR_VGPU_ECC_NOT_SUPPORTED),
    }
    env = nvml.build(tmp_path, changes=changes)
    facts = qualify("inventory", "--python", bare, "--json", env=env).json["facts"]
    assert (facts["gpu.0.architecture"], facts["gpu.0.memory_faults"]) == ("Rubin", [])


@pytest.mark.parametrize("name", ["gpu.power", "gpu.throttle"])
def test_all_ones_from_amdsmi_is_no_reading(monkeypatch, name):
    smi = SimpleNamespace(
        amdsmi_init=lambda: None,
        amdsmi_get_processor_handles=lambda: [0],
        amdsmi_get_power_info=lambda card: {"average_socket_power": 0xFFFF},
        amdsmi_get_gpu_metrics_info=lambda card: {"throttle_status": 0xFFFFFFFF},
    )
    monkeypatch.setitem(sys.modules, "amdsmi", smi)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (sensor,) = (s for s in gpus._amd(SimpleNamespace(environ={}), None, 0) if s.name == name)
    with pytest.raises(NotMeasuredError, match="does not have it"):
        sensor.read()


@pytest.mark.parametrize(
    ("old", "new", "in_names"), [("document.xml", "document2.xml", True), ("styles.xml", "Styles.XML", False)]
)
def test_a_templates_parts_may_be_named_as_ecma_376_allows(old, new, in_names):
    usual = template.editable("record")
    parts = {
        name.replace(old, new) if in_names else name: data.replace(old.encode(), new.encode())
        for name, data in unzipped(usual).items()
    }
    assert parts != unzipped(usual)
    assert template.load(zipped(parts)) == template.load(usual)


def test_a_link_within_a_template_keeps_its_relationship():
    parts, name = unzipped(template.editable("record")), "word/_rels/document.xml.rels"
    link = b'<Relationship Id="own" Type="a/hyperlink" Target="#Scope"/>'
    parts[name] = parts[name].replace(b"</Relationships>", link + b"</Relationships>")
    assert link in template.load(zipped(parts))[0][name]
