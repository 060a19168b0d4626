"""The `affect_ner` component: a scorer whose network `spacy train` can train from scratch.

The training algorithm is in the workflow, and is injected through the config's `[initialize]`
block. A trained pipeline never resolves that block, so it loads with only the library installed.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from spacy_affect.analyzer import Analyzer
from spacy_affect.errors import InputError
from spacy_affect.models.fast.network import NetworkConfig
from spacy_affect.models.protocol import Model
from spacy_affect.pipeline.scorer import AffectScorer


class Learner(Protocol):
    """The training algorithm of `affect_ner`, which `workflow.training.learner` implements."""

    def initialize(self, config: Any, tag_weight: float, emotion_weight: float) -> None:
        """Create a random network of `config`, and set the two loss weights."""

    def accumulate_gradients(self, examples: Sequence[Example], dropout: float) -> float:
        """Add the gradients of `examples` to those that are pending, and return the loss."""

    def apply_gradients(self, optimizer: Any) -> None:
        """Update the weights with the pending gradients."""

    def build_model(self) -> Model:
        """Return a model with the current weights."""

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        """Return the evaluation metrics on `examples`."""


@registry.architectures("spacy_affect.Network.v1")
def make_network_config(
    width: int,
    hidden: int,
    dilations: Sequence[int],
    gated: int = 0,
    sentence_mean: bool = False,
    outputs: int | None = None,
) -> NetworkConfig:
    """Return a `NetworkConfig`. `outputs` is unused, but stored version 1 configs contain it."""
    return NetworkConfig(width, hidden, dilations, gated, sentence_mean)


class AffectRecognizer(AffectScorer):
    """A scorer that learns tags, valence, emotions and tone jointly."""

    is_trainable = True
    # spaCy finishes an update only for components with a `model`.
    model = "network"

    def __init__(self, nlp: Language, name: str, *learner_arguments: Any) -> None:
        super().__init__(nlp.vocab, name, Analyzer(), set_entities=True)
        self._learner_arguments = learner_arguments
        self._learner: Learner | None = None

    @property
    def learner(self) -> Learner:
        """The learner that `initialize` received. Raises InputError if there is none."""
        if self._learner is None:
            raise InputError("affect_ner is trained in a clone, by `spacy project run train`.")
        return self._learner

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        learner: Any = None,
    ) -> None:
        """Start training from random weights with `learner`."""
        self._learner = learner
        self.learner.initialize(*self._learner_arguments)
        self.use(model=self.learner.build_model())

    def update(
        self,
        examples: Sequence[Example],
        *,
        drop: float = 0.0,
        sgd: Any = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Accumulate gradients on `examples`, apply any `sgd`, and add the loss to `losses`."""
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + self.learner.accumulate_gradients(
            examples, drop
        )
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Any) -> None:
        """Apply the accumulated gradients with the optimizer `sgd`."""
        self.learner.apply_gradients(sgd)
        self.use(model=self.learner.build_model())

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Return the learner's metrics on `examples`, or none outside training."""
        return self._learner.score(examples) if self._learner else {}


@Language.factory(
    "affect_ner",
    default_config={
        "model": {
            "@architectures": "spacy_affect.Network.v1",
            "width": 32,
            "hidden": 384,
            "dilations": [1, 3, 9],
        },
        "tag_weight": 0.007,
        "emotion_weight": 0.15,
    },
    assigns=["doc.ents", "doc.spans", "doc._.affect", "span._.affect", "token.is_sent_start"],
    default_score_weights={
        "affects_f": 1.0,
        "affects_p": 0.0,
        "affects_r": 0.0,
        "affects_per_type": None,
    },
)
def make_affect_ner(
    nlp: Language, name: str, model: Any, tag_weight: float, emotion_weight: float
) -> AffectRecognizer:
    """Create the component from the `NetworkConfig` `model`.

    `tag_weight` and `emotion_weight` scale those two losses relative to the valence loss.
    """
    return AffectRecognizer(nlp, name, model, tag_weight, emotion_weight)
