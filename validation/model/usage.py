"""What tests were seen to use."""

from pydantic import Field

from validation.model.base import Model

ANYTHING = "*"  # it ran another program or called a server, or its process died before it could tell
GPU = "gpu"


class Used(Model):
    """One process."""

    packages: tuple[str, ...] = ()  # by their facts' names, such as package.numpy and dpkg.libc6
    modules: dict[str, str] = Field(default_factory=dict)  # that no package owns, or that were not found
    elsewhere: bool = True


class Usage(Model):
    """One run."""

    tests: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # packages, module.NAME, GPU, ANYTHING
    modules: dict[str, str] = Field(default_factory=dict)  # the digest of each one's code, or "absent"
