"""What Microsoft's PackageDigitalSignatureManager makes of Word files.

QUALIFY_TEST_WPF names a .NET assembly that holds that class, and PowerShell (`pwsh`) loads it.
"""

import json
import os
import subprocess

ASSEMBLY = os.environ.get("QUALIFY_TEST_WPF")
_ASK = """
$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.IO.Packaging
Add-Type -Path $env:QUALIFY_TEST_WPF
$answers = foreach ($path in $env:DOCUMENTS | ConvertFrom-Json) {
    $package = [IO.Packaging.Package]::Open($path, [IO.FileMode]::Open, [IO.FileAccess]::Read)
    try {
        $manager = [IO.Packaging.PackageDigitalSignatureManager]::new($package)
        $result = "$($manager.VerifySignatures($false))"
        $signature = $manager.Signatures[0]
        $parts = @($signature.SignedParts.OriginalString)
        @{result = $result; issuer = $signature.Signer.Issuer; parts = $parts}
    } catch {
        @{result = $_.Exception.GetBaseException().Message}
    }
    $package.Close()
}
ConvertTo-Json @($answers) -EscapeHandling EscapeNonAscii
"""


def signatures(*paths):
    """For each file: `result`, and if it could be read, the `issuer` as .NET spells it and the `parts`."""
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run(
        ["pwsh", "-NoProfile", "-NonInteractive", "-Command", _ASK],
        env=os.environ | offline | {"DOCUMENTS": json.dumps(list(map(str, paths)))},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
