"""An inventory against torch's own `collect_env`, and file hashing against `sha256sum`."""

import os
import subprocess
import sys

from benchmarks.common import QUALIFY, command, compare, medians
from validation.agent.probes import distributions, file_hashes


def inventory() -> bool:
    ours, whole, theirs = medians(
        command([*QUALIFY, "inventory", "--json", "--no-hashing"]),
        command([*QUALIFY, "inventory", "--json"]),
        command([sys.executable, "-m", "torch.utils.collect_env"]),
        repeats=5,
    )
    print(f"Inventory with hashing: {whole:.4g} s, {whole / theirs:.2f} times collect_env (no target)")
    return compare("Inventory, file hashing aside", ours, "collect_env", theirs, 1)


def file_hashing() -> bool:
    listed = {found.path(file) for found in distributions.installed() for file in found.files()}
    paths = sorted(filter(os.path.isfile, listed))
    ours, theirs = {}, []

    def peer() -> None:
        names = b"\0".join(map(os.fsencode, paths))
        done = subprocess.run(
            ["xargs", "-0", "sha256sum", "-z"], input=names, capture_output=True, check=True
        )
        theirs[:] = [line[:64].decode() for line in done.stdout.split(b"\0") if line]

    times = medians(lambda: ours.update(file_hashes.digests(paths)), peer)
    if [ours[path] for path in paths] != theirs:
        sys.exit("The digests differ from sha256sum's.")
    what = f"Hashing {len(paths):,} installed files, {sum(map(os.path.getsize, paths)) / 1e9:.1f} GB"
    return compare(what, times[0], "sha256sum", times[1], 1.5)


if __name__ == "__main__":
    sys.exit(not all([inventory(), file_hashing()]))
