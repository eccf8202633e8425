"""Every setting with its type, default and meaning.

The config's schema and the reference table in docs/config.md are written from these classes.
"""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _null_as_none(value: Any) -> Any:
    """Snakemake's `--config` leaves nested values as text."""
    return None if isinstance(value, str) and value.lower() in ("null", "none") else value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_flag)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_flag)]
Folds = Annotated[int, Field(ge=2)]
Text = Annotated[str, Field(min_length=1)]
Nullable = BeforeValidator(_null_as_none)


class Section(BaseModel):
    """A mapping of the config. It refuses unknown keys, and may be left empty."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty(cls, given: Any) -> Any:
        return {} if given is None else given


def setting(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default, description=meaning, **limits)


def section(kind: type[Section]) -> Any:
    return Field(default_factory=kind)


class UnarySettings(Section):
    words: Whole = setting(96, "TextonBoost's words for each descriptor", ge=2, le=1024)
    rounds: Count = setting(2500, "TextonBoost's stumps")
    cells: Count = setting(60000, "TextonBoost's training points")
    region_penalty: Positive = setting(1.0, "the ridge of the region classifier")
    steps: Count = setting(1500, "training steps of the deep pixel classifier")
    balance: Share = setting(0.5, "0 weighs pixels alike, 1 classes alike")


class DetailSettings(Section):
    scale: Annotated[Annotated[Positive, Field(le=1)] | None, Nullable] = setting(
        None, "the dense head shrinks photos by this factor; null chooses a scale or a side"
    )
    side: Annotated[Annotated[Whole, Field(ge=64)] | None, Nullable] = setting(
        None, "or else it shrinks them to this long side"
    )
    steps: Annotated[Annotated[Whole, Field(ge=0)] | None, Nullable] = setting(
        None, "its training steps; null chooses them, and 0 leaves the head out"
    )

    @model_validator(mode="after")
    def _one_size(self) -> DetailSettings:
        if self.scale and self.side:
            raise ValueError("should have a scale or a side, not both")
        return self


class SegmentSettings(Section):
    count: Count = setting(65, "segments an image", le=255)
    supersegments: Count = setting(19, "super-segments an image", le=255)
    evidence_weight: Weight = setting(
        20.0, "how much class probabilities count beside colour in merging"
    )


class SceneSettings(Section):
    atoms: Whole = setting(1024, "the size of the SIFT dictionary", ge=8)
    cost: Positive = setting(10.0, "the SVM's C")


class DetectionSettings(Section):
    components: Count = setting(3, "components in a class's mixture of part models")
    rounds: Count = setting(2, "passes of latent SVM; cluttered photos need 4")
    cost: Positive = setting(0.01, "the latent SVM's C")
    steps: Count = setting(1500, "training steps of the deep box network")
    candidates: Count = setting(12, "box variables an image")
    propose: bool = setting(True, "whether regions of the unary are box candidates too")


class LossWeights(Section):
    segmentation: Weight = setting(1.0, "the weight of segments and super-segments in the loss")
    presence: Weight = setting(1.0, "the weight of class presence")
    scene: Weight = setting(1.0, "the weight of the scene type")
    detection: Weight = setting(1.0, "the weight of boxes")


class CrfSettings(Section):
    tau: Annotated[Weight | None, Nullable] = setting(
        None, "the cost of a class that a scene never shows; null learns it"
    )
    epsilon: Positive = setting(1.0, "the temperature")
    counts: Literal["tree", "ones"] = setting("tree", "counting numbers; `ones` is the paper's")
    decode: Literal["marginal", "map"] = setting("marginal", "or `map`")
    l2: Positive = setting(1.0, "the L2 penalty on shared weights")
    class_l2: Positive = setting(100.0, "the L2 penalty on per-class offsets")
    balance: Share = setting(0.7, "as `unaries.balance`, for the loss")
    area_power: Share = setting(1.0, "a region's unary weighs its area to this power")
    link_segments: bool = setting(False, "link presence to segments as well as to super-segments")
    loss: LossWeights = section(LossWeights)
    loyalty: Annotated[Weight | Literal["auto"] | None, Nullable] = setting(
        "auto",
        "`auto` lets beliefs shift the pixels' probabilities; a number makes pixels keep their "
        "segment's label that firmly, and null without exception",
    )


class JointSettings(CrfSettings):
    """One row's CRF: which of the paper's `variables` it has, and boxes of how many classes.

    `printed` names the departures from the paper that it does not make.
    """

    variables: str = "xyzsb"
    box_classes: int | None = None
    printed: list[str] = []


class RowSettings(Section):
    taus: list[Weight] = setting([], "a table row for each fixed tau, such as `tau=20`")
    box_classes: list[Count] = setting(
        [], "a row with boxes of only so many classes, such as `classes=10`"
    )
    context_boxes: bool = setting(
        False, "`as_written` takes context-rescored boxes, as the paper does on VOC"
    )


class CascadeFolds(Section):
    event: Folds = setting(4, "folds of the event task")
    depth: Folds = setting(2, "folds of the depth task")
    scene: Folds = setting(4, "folds of the scene task")
    saliency: Folds = setting(2, "folds of the saliency task")


class CascadeSettings(Section):
    penalty: Annotated[Positive | None, Nullable] = setting(
        None, "the Laplace prior's weight; null chooses it", alias="lambda"
    )
    rounds: Whole = setting(10, "the most rounds of feedback", ge=0, le=10)
    folds: CascadeFolds = section(CascadeFolds)
    objects: list[str] = setting(
        ["boat", "horse", "person", "car"], "the classes that the event module counts"
    )


class SecondLayerSettings(Section):
    """One row's second layer. With `all_features` it takes features, not modules' outputs."""

    penalty: float | None
    rounds: int
    seed: int
    sparse: bool = True
    all_features: bool = False


class SplitSettings(Section):
    """What decides which images train."""

    seed: Whole = setting(0, "the seed of every random choice")
    folds: Folds = setting(4, "for a data set with no split or folds of its own")
    likeness: Number = setting(
        0.8, "pictures that correlate more count as copies", ge=0.3, le=0.999
    )


class EvidenceSettings(SplitSettings):
    """What the models under the CRF are fitted with."""

    unlabelled: Whole = setting(0, "the most unlabelled photos to learn from", ge=0, le=2000)
    teach_by_crf: bool = setting(
        True, "whether the CRF's beliefs improve the guesses for weak labels"
    )
    unaries: UnarySettings = section(UnarySettings)
    detail: DetailSettings = section(DetailSettings)
    segments: SegmentSettings = section(SegmentSettings)
    scenes: SceneSettings = section(SceneSettings)
    detection: DetectionSettings = section(DetectionSettings)


BudgetName = Literal[
    "clicks",
    "scribbles",
    "boxes",
    "few_masks",
    "few_masks+unlabelled",
    "few_masks+tags",
    "few_masks+boxes",
    "suggested_masks+unlabelled",
]
SweptKey = Annotated[str, Field(pattern=r"^(crf\..+|cascade\.(lambda|rounds))$")]


class Settings(EvidenceSettings):
    """All that one data set or cascade can set for itself."""

    side: Whole = setting(
        320, "the long side of a photo's overview; answers are at full size", ge=64, le=1024
    )
    shard_size: Count = setting(500, "about how many photos one job reads; it changes no result")
    ablations: bool = setting(
        False, "also build the papers' other rows and figures; on for the packaged data sets"
    )
    crf: CrfSettings = section(CrfSettings)
    rows: RowSettings = section(RowSettings)
    cascade: CascadeSettings = section(CascadeSettings)
    learning_curve: list[Annotated[int, Field(ge=8)]] = setting(
        [20, 50, 100], "training set sizes of the target `<name>_learning_curve`"
    )
    label_budgets: list[BudgetName] = setting(
        list(get_args(BudgetName)), "the rows of the target `<name>_labels`", min_length=1
    )
    label_draws: Count = setting(3, "how often that target draws each row's few masks")
    sweep: Annotated[
        dict[SweptKey, Annotated[list[Any], Field(min_length=1)]],
        BeforeValidator(lambda given: given or {}),
    ] = setting({}, "see [Sweeps](#sweeps)")
