"""The container's image, with what was observed kept apart from what was only declared."""

import re
from typing import Any

from validation.schema.system import Container

NOT_OBSERVED = (
    "Not observed: this tool did not start the container. Give the target `container` with `image`."
)


def readings(container: Container | None, seen: str | None, runtime: str | None) -> dict[str, dict[str, Any]]:
    """`seen` is what the launcher passed in. It counts only if this tool's own launcher ran."""
    by_fact: dict[str, dict[str, Any]] = {}
    if container or runtime != "none":
        by_fact["container.digest"] = {"value": None, "source": "the launcher", "reason": NOT_OBSERVED}
    if container and container.image is None:
        source = "declared in the target's description, not observed"
        by_fact["container.declared_digest"] = {"value": container.digest, "source": source}
    elif container:
        source = f"observed by the {container.runtime} launcher, on its host"
        by_fact["container.runtime"] = {"value": container.runtime, "source": source}
        by_fact["container.image"] = {"value": container.image, "source": "the target's description"}
        named, _, content = (seen or "").partition(" content=")
        digests = [f"sha256:{digits}" for digits in re.findall(r"\b[0-9a-f]{64}\b", named)]
        if digests:
            by_fact["container.digest"] = {"value": digests[0], "source": source}
        else:
            by_fact["container.digest"]["reason"] = (
                "Not observed: the launcher's finding did not reach the agent."
            )
        if digests and content:  # an ID depends on the store that holds the image
            by_fact["container.content"] = {"value": content, "source": source}
            by_fact["container.digest"]["role"] = "context"
        if digests[1:]:
            by_fact["container.registry_digests"] = {"value": sorted(set(digests[1:])), "source": source}
    return by_fact
