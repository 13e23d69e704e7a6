"""How predictions are to be read, whoever made them."""

from validation.schema.base import Model

ALL = "all samples"  # the one class of numeric outputs and of unlabelled answers


class PredictionColumns(Model):
    label: str | None = "label"  # None: the answers are only compared with each other
    prediction: str = "prediction"
    id: tuple[str, ...] = ("id",)
    by: tuple[str, ...] = ()
    cluster: str | None = None
    tolerance: float | None = None  # outputs are numbers, and wrong beyond this
    exact_labels: bool = False
    sheet: str | None = None
    scores: tuple[str, ...] = ()  # the classes whose scores are read
    prevalence: tuple[tuple[str, float], ...] = ()
    metrics: bool = False  # specificity and precision too
    joined: bool = False  # every sample needs an ID of its own
    traced: bool = False  # the files' hashes and facts too
    formal: bool = False  # for the records: no ID is named, and a doubtful duplicate is refused
