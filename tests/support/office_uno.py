"""Prints, as JSON, LibreOffice's verdict on the signatures in each file. `office.signatures` runs it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import uno
from com.sun.star.connection import NoConnectException


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(1200):
        try:
            return resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.1)
    sys.exit("LibreOffice did not start")


def create(context, service):
    return context.ServiceManager.createInstanceWithContext(f"com.sun.star.{service}", context)


def verdicts(context, path):
    as_zip = uno.createUnoStruct("com.sun.star.beans.PropertyValue", "StorageFormat", 0, "ZipFormat", 0)
    arguments = (Path(path).resolve().as_uri(), 1, uno.Any("[]com.sun.star.beans.PropertyValue", (as_zip,)))
    storage = uno.invoke(create(context, "embed.StorageFactory"), "createInstanceWithArguments", (arguments,))
    checker = create(context, "security.DocumentDigitalSignatures")
    return [
        (found.SignatureIsValid, found.Signer and found.Signer.SubjectName)
        for found in checker.verifyDocumentContentSignatures(storage, None)
    ]


def main():
    pipe = f"pipe,name=signatures{os.getpid()};urp;"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        private = f"-env:UserInstallation={Path(profile).as_uri()}"
        office = subprocess.Popen(
            ["soffice", "--headless", "--norestore", private, f"--accept={pipe}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            context = connect(pipe)
            print(json.dumps([verdicts(context, path) for path in sys.argv[1:]]))
            create(context, "frame.Desktop").terminate()
            office.wait(60)
        finally:
            if office.poll() is None:
                os.killpg(office.pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
