"""What LibreOffice makes of Word files. Each call starts it once, so pass all the files together."""

import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

from lxml import etree

# Debian's python3-uno belongs to the system's interpreter.
SYSTEM_PYTHON = "/usr/bin/python3"


def signatures(*paths):
    """For each file, a list of (intact, signer's subject). Trust is not asked about."""
    script = Path(__file__).with_name("office_uno.py")
    done = subprocess.run([SYSTEM_PYTHON, "-I", script, *paths], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return [[tuple(signature) for signature in found] for found in json.loads(done.stdout)]


def convert(paths, folder, to="pdf"):
    with tempfile.TemporaryDirectory() as profile:
        private = f"-env:UserInstallation={Path(profile).as_uri()}"
        command = ["soffice", private, "--headless", "--convert-to", to, "--outdir", folder, *paths]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    made = [Path(folder, f"{Path(path).stem}.{to}") for path in paths]
    assert all(path.exists() for path in made), done.stdout + done.stderr
    return made


def pages(pdf):
    """The text of each page, with single spaces."""
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True).stdout
    return [" ".join(page.split()) for page in text.decode().split("\f")[:-1]]


def pictures(paths, folder, dpi=80):
    """For each file, a PNG of every page."""
    found = []
    for pdf in convert(paths, folder):
        subprocess.run(["pdftoppm", "-png", "-r", str(dpi), pdf, pdf.with_suffix(".page")], check=True)
        found.append(sorted(Path(folder).glob(f"{pdf.stem}.page-*.png")))
    return found


def text_of(path):
    """The body's text, read without LibreOffice."""
    with zipfile.ZipFile(path) as archive:
        return "".join(etree.fromstring(archive.read("word/document.xml")).itertext())
