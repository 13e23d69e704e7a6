"""Starts the agent in a container, by a digest that is observed where the runtime runs.

The observation is a shell script, since that host may lie behind ssh and have no Python.
"""

import shlex

from validation.agent.probes.containers import OBSERVED
from validation.schema.system import Container, Target

_STOP = 'stop() { echo "$*" >&2; exit 125; }\n'
# A tag can move at any moment, so the container starts from the image's ID, and nothing is pulled.
# The image's ENTRYPOINT would get the agent's command as its arguments, so it is cleared.
_BY_ID = """
seen=$({program} image inspect --format {format} {image} </dev/null) ||
  stop "Cannot inspect the image. Start {runtime} and pull the image first."
digest=${{seen%% *}}; digest=sha256:${{digest#sha256:}}
inside=$({program} image inspect --format {content} "$digest" </dev/null) || stop "Cannot inspect $digest."
inside=$(printf %s "$inside" | sha256sum) || stop "Install sha256sum on the host of {runtime}."
seen="$seen content=sha256:${{inside%% *}}"
{check}
exec {program} run --rm -i --pull=never --entrypoint= --env "{variable}=$seen" {options} "$digest" "$@"
"""
_BY_FILE = """
file=$(readlink -f -- {image}) && [ -f "$file" ] || stop "The image is not a file. Build or pull it into one."
seen=$(sha256sum <"$file") || stop "Cannot read the image. Check its permissions."
seen=${{seen%% *}}; digest=sha256:$seen
{check}
exec {program} {verb} --env "{variable}=$seen" {options} "$file" "$@"
"""
_CHECK = (
    'case "=$digest $seen" in *[=@]{wanted}*) ;; '
    '*) stop "The image is $digest, not {wanted}. Restore it, or revise the target." ;; esac'
)
_FORMAT = "{{.Id}}{{range .RepoDigests}} {{.}}{{end}}"
# The ID is the digest of the image's configuration in Docker's classic store, and of its manifest or index
# in containerd's. These are the same in both. With `.Id` among them, Docker would refuse any that is empty.
_CONTENT = "{{.Architecture}} {{json .Config.User}} {{json .Config.WorkingDir}}" + "".join(
    f" /{{{{range .{name}}}}} {{{{json .}}}}{{{{end}}}}"
    for name in ("RootFS.Layers", "Config.Env", "Config.Entrypoint", "Config.Cmd")
)
_VERBS = {"apptainer": "exec", "singularity": "exec", "enroot": "start"}


def wrapped(container: Container | None, words: list[str]) -> list[str]:
    """The command that runs `words` in the container, unless that is the launcher's to start."""
    if container is None or container.image is None:
        return words
    image = container.image
    script = (_BY_FILE if container.runtime in _VERBS else _BY_ID).format(
        program=shlex.quote(container.program or container.runtime),
        runtime=container.runtime,
        format=shlex.quote(_FORMAT),
        content=shlex.quote(_CONTENT),
        verb=_VERBS.get(container.runtime),
        image=f'"$HOME"/{shlex.quote(image[2:])}' if image.startswith("~/") else shlex.quote(image),
        options=shlex.join(container.options),
        variable=OBSERVED,
        check=_CHECK.format(wanted=container.digest) if container.digest else "",
    )
    # On one line, which a remote login shell of any family can quote.
    line = (_STOP + script).replace("||\n", "||").split("\n")
    return ["sh", "-c", "; ".join(filter(None, line)), "qualify", *words]


def pinned(target: Target, digest: str) -> Target:
    """The target, refusing from now on any image but the one that was inventoried."""
    assert target.container
    return target.model_copy(update={"container": target.container.model_copy(update={"digest": digest})})
