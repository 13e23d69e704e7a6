"""JSON Schemas of the stored format."""

import json

from pydantic import BaseModel

from validation.ledger.documents.deviation import Investigation
from validation.ledger.documents.note import NotedRun
from validation.ledger.envelope import PAYLOAD_TYPE, Statement
from validation.ledger.excerpt import Excerpt
from validation.schema.assessment import ImpactAssessment
from validation.schema.change_rules import ChangeRules
from validation.schema.facts import Changes, Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.requalification import AuthorsRemarks, RequalificationClaims
from validation.schema.results import Observations, Results
from validation.schema.system import Requirements
from validation.schema.usage import Usage
from validation.selection.award import Award
from validation.selection.study import RegisteredStudy

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_MODELS: dict[str, type[BaseModel]] = {
    "statement": Statement,
    "specification": FrozenProtocol,
    "inventory": Inventory,
    "observations": Observations,
    "results": Results,
    "requirements": Requirements,
    "excerpt": Excerpt,
    "usage": Usage,
    "changes": Changes,
    "surroundings": Inventory,
    "note": NotedRun,
    "rules": ChangeRules,
    "assessment": ImpactAssessment,
    "claims": RequalificationClaims,
    "remarks": AuthorsRemarks,
    "investigation": Investigation,
    "study": RegisteredStudy,
    "award": Award,
}


def _exactly(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def schemas() -> dict[str, bytes]:
    """By file name."""
    base64 = {"type": "string", "contentEncoding": "base64"}
    signature = _exactly(keyid={"type": "string", "pattern": "^[0-9a-f]{64}$"}, sig=base64)
    envelope = _exactly(
        payload=base64,
        payloadType={"const": PAYLOAD_TYPE.decode()},
        signatures={"type": "array", "items": signature, "minItems": 1, "maxItems": 1},
    )
    by_name = {"entry": envelope} | {name: model.model_json_schema() for name, model in _MODELS.items()}
    return {
        f"{name}.schema.json": json.dumps(_DIALECT | schema, indent=2).encode()
        for name, schema in by_name.items()
    }
