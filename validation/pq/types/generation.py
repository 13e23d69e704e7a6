"""The `generation` kind: a language model that answers prompts."""

from validation.pq.metrics import SERVING, TOKEN_METRICS
from validation.pq.types import scenarios
from validation.pq.types.timed import LOADING_S, Count, Measurement, timed_type
from validation.schema.inputs import FileRef, Freeze
from validation.schema.protocol import Request
from validation.schema.workload import ModelSource


class GenerationTest(scenarios.ServingTest):
    METRICS = SERVING | TOKEN_METRICS | {"agreement", "rouge_l"}
    DEFAULT_QUALITY = "agreement"

    model: ModelSource
    prompts: FileRef
    reference: FileRef
    max_new_tokens: Count = 64
    chat: bool = False

    def reference_request(self, freeze: Freeze) -> Request:
        """Asks for the answers that `reference` is to hold."""
        if not (self.model.huggingface or self.model.entry) or self.model.safetensors:
            raise ValueError("generation needs a `huggingface` folder, or an `entry` that loads the model.")
        (model, inputs), prompts = self.model.frozen(freeze), freeze(self.prompts)
        settings = self.model_dump(include={"max_new_tokens", "chat"})
        return Request(
            op="models.language:make_reference",
            args={"model": model, "prompts": prompts, "settings": settings},
            inputs=(*inputs, prompts),
            timeout_s=self.timeout_s or LOADING_S,
            fresh=True,
        )

    def measurement(self, freeze: Freeze) -> Measurement:
        asked = self.reference_request(freeze)
        try:
            reference = freeze(self.reference)
        except ValueError as cause:
            raise ValueError(f"{cause} `qualify reference PROTOCOL {self.id}` writes it.") from cause
        args = asked.args | {"reference": reference}
        return Measurement("performance.generation:measure", args, (*asked.inputs, reference))


TEST_TYPE = timed_type(
    "generation",
    GenerationTest,
    "Prompts are answered by greedy decoding, timed from text to text, with the device synchronised at every "
    "token. Time to first token includes queueing and tokenising. Time per further token is each answer's "
    "mean after its first token. Padding is not counted. No text enters the records.",
)
