import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from validation.iq.versions import compatible, satisfies

ASCENDING = [
    ("version", "440.33.01 470.57.02 535.54.03 535.104.05 535.104.12 580.178.04"),
    ("python", "1.13.1 2.0.0.nv23.05 2.0.1 2.1.0.dev1 2.2.0a0+b5021ba 2.9.1 2.13.0+cpu 1!0.1"),
    ("cuda", "11.8 12.1 12040 12.9 12.10 13000"),
    ("cudnn", "7605 8.9.1 8902 9.0.0 90100 9.2 91900"),
    ("vbios", "92.00.FF.00.01 96.00.99.00.01 96.00.9F.00.01 96.00.a5.00.1a 96.00.A5.00.20"),
    ("hex", "0xf0 0xff 0x1000065"),
    ("debian", "1.0~rc1-1 1.0-1 1.0-1+deb12u2 1.0-1+deb12u10 1.0+b1-1 9.9 1:0.1"),
    ("rpm", "1.0~rc1-1 1.0-1.el9 1.0-10.el9 1.0^git1-1 1.0a-1 1.0.1-1 2:0.1-1"),
    (
        "kernel",
        "4.18.0-513.el8.x86_64 5.4.0-99-generic 5.4.0-100-generic 5.15.0-rc3 5.15.0 5.15.0-1-aws 6.8.0",
    ),
    ("conda", "3.9.0rc1=a 3.9.0=b 3.10.0=a"),
]


@pytest.mark.parametrize(("scheme", "versions"), ASCENDING)
def test_versions_ascend_as_their_makers_mean(scheme, versions):
    ordered = versions.split()
    for place, lower in enumerate(ordered):
        assert satisfies(scheme, lower, "==", lower)
        for higher in ordered[place + 1 :]:
            assert satisfies(scheme, lower, "<", higher), (lower, higher)
            assert satisfies(scheme, higher, ">=", lower), (lower, higher)
            assert not satisfies(scheme, lower, ">=", higher), (lower, higher)
            assert not satisfies(scheme, lower, "==", higher), (lower, higher)


@pytest.mark.parametrize(
    ("scheme", "actual", "operator", "expected", "truth"),
    [
        ("python", "2.13.0+cpu", "==", "2.13.0", True),
        ("python", "2.13.0+cpu", "==", "2.13.0+cu130", False),
        ("python", "2.13.0", "==", "2.13.0+cpu", False),
        ("python", "2.13.0+cpu", "<=", "2.13.0", True),
        ("python", "2.1.0a0+b5021ba", ">=", "2.0", True),
        ("python", "2.1.0a0+b5021ba", ">=", "2.1", False),
        ("python", "3.11.7", "==", "3.11", False),
        ("python", "3.11.7", "==", "3.11.*", True),
        ("python", "3.11.7", "~=", "3.10.2", False),
        ("version", "535.104.05", "==", "535.104.5", True),
        ("version", "535.104.05", "==", "535.*", True),
        ("version", "5350.1", "==", "535.*", False),
        ("version", "535.104.05", "~=", "535.54", True),
        ("version", "550.1", "~=", "535.54", False),
        ("cudnn", "8.9.2", "==", "8902", True),
        ("cudnn", "9.1.0", "==", "90100", True),
        ("vbios", "96.00.A5.00.1A", "==", "96.00.a5.00.1a", True),
        ("vbios", "113-M3000100-102", "==", "113-M3000100-102", True),
        ("vbios", "113-M3000100-102", "==", "113-M3000100-103", False),
        ("kernel", "5.15.0-91-generic", "==", "5.15.*", True),
        ("conda", "3.9.0=20_mkl", "==", "3.9.0", True),
        ("conda", "3.9.0=20_mkl", "==", "3.9.0=20_openblas", False),
    ],
)
def test_equality_and_series(scheme, actual, operator, expected, truth):
    assert satisfies(scheme, actual, operator, expected) is truth


@pytest.mark.parametrize(("scheme", "actual"), [("vbios", "113-M3000100-102"), ("version", "0.3.1, 0.3.9")])
def test_what_has_no_order_is_not_ordered(scheme, actual):
    with pytest.raises(ValueError, match="is not a"):
        satisfies(scheme, actual, "<", "99.0")


def test_compatibility_follows_nvidias_rules():
    assert compatible("cuda", "12.2", "12.8") and compatible("cuda", "13.0", "11.8")
    assert not compatible("cuda", "12.9", "13.0") and not compatible("cuda", "10.1", "10.2")
    assert compatible("cudnn", "9.19.0", "9.1.0")
    assert not compatible("cudnn", "8.5.0", "8.9.2") and not compatible("cudnn", "9.1.0", "8.9.2")


DEBIAN = st.from_regex(r"([01]:)?[0-2][0-2a.+~]{0,4}(-[0-2a+~]{1,3})?", fullmatch=True)
RPM = st.from_regex(r"([01]:)?[0-2][0-2aB.~^]{0,4}-[0-2a]{1,2}", fullmatch=True)


@pytest.mark.needs("dpkg")
@given(DEBIAN, DEBIAN)
def test_debian_order_is_dpkgs(first, second):
    theirs = subprocess.run(["dpkg", "--compare-versions", first, "lt", second]).returncode == 0
    assert satisfies("debian", first, "<", second) == theirs


@pytest.mark.needs("rpm")
@given(RPM, RPM)
def test_rpm_order_is_rpms(first, second):
    script = f'%{{lua:print(rpm.ver("{first}") < rpm.ver("{second}"))}}'
    theirs = subprocess.run(["rpm", "--eval", script], capture_output=True, text=True, check=True).stdout
    assert satisfies("rpm", first, "<", second) == {"true": True, "false": False}[theirs.strip()]
