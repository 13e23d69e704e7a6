"""The `qualify` command. Heavy imports wait inside each command, so that `--help` is instant."""

import sys


def main() -> None:
    from validation.cli.app import app
    from validation.model.errors import QualifyError

    try:
        app(prog_name="qualify")
    except QualifyError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
