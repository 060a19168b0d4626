"""Exports a linear bag-of-words classifier to Core ML."""

import logging

from spacy_affect.classify.classifier import Classifier
from spacy_affect.classify.features import WORD_PATTERN
from spacy_affect.classify.method_names import AFFECT_METHOD
from spacy_affect.errors import InputError, require_extra

# Importing coremltools logs warnings about converters and Apple libraries that are not needed.
logging.getLogger("coremltools").setLevel(logging.ERROR)
with require_extra("coreml"):
    from coremltools.proto import FeatureTypes_pb2, Model_pb2


def build_coreml_specification(classifier: Classifier) -> bytes:
    """Return an .mlmodel pipeline from a dictionary of word counts to a label and label scores.

    Raises InputError unless `classifier` is a single-label linear model of raw word counts.
    """
    is_linear = classifier.method != AFFECT_METHOD and "weights" in classifier.arrays
    if not is_linear or classifier.vectorizer.idf is not None:
        raise InputError(
            "Core ML export needs a linear bag-of-words model. "
            "Train one with --method linear-svm --features bow."
        )
    if classifier.multilabel:
        raise InputError("Core ML export needs a single-label classifier; this one is multi-label.")
    specification = Model_pb2.Model(specificationVersion=1)
    stages = specification.pipelineClassifier.pipeline.models
    vectorizer, densifier, linear_model = (stages.add(specificationVersion=1) for _ in range(3))
    input_description = f"The count of each match of {WORD_PATTERN} in the lower-cased text"
    for model in (specification, vectorizer):
        feature = model.description.input.add(name="words")
        feature.type.dictionaryType.stringKeyType.SetInParent()
        feature.shortDescription = input_description
    for features in (vectorizer.description.output, densifier.description.input):
        features.add(name="counts").type.dictionaryType.int64KeyType.SetInParent()
    for model in (specification, linear_model):
        model.description.output.add(name="label").type.stringType.SetInParent()
        model.description.output.add(name="scores").type.dictionaryType.stringKeyType.SetInParent()
        model.description.predictedFeatureName = "label"
        model.description.predictedProbabilitiesName = "scores"
    vocabulary = classifier.vectorizer.vocabulary
    vectorizer.dictVectorizer.stringToIndex.vector.extend(vocabulary)

    # The vectorizer's output is sparse, and the linear model needs a dense array.
    densifier.featureVectorizer.inputList.add(inputColumn="counts", inputDimensions=len(vocabulary))
    for features in (densifier.description.output, linear_model.description.input):
        array_type = features.add(name="vector").type.multiArrayType
        array_type.shape.append(len(vocabulary))
        array_type.dataType = FeatureTypes_pb2.ArrayFeatureType.DOUBLE

    glm = linear_model.glmClassifier
    weights, biases = classifier.arrays["weights"], classifier.arrays["biases"]
    glm.classEncoding = glm.OneVsRest
    if len(weights) == 2:
        weights, biases = weights[1:] - weights[0], biases[1:] - biases[0]
        glm.classEncoding = glm.ReferenceClass
    glm.postEvaluationTransform = glm.Logit
    glm.stringClassLabels.vector.extend(classifier.labels)
    glm.offset.extend(biases.tolist())
    for row in weights.tolist():
        glm.weights.add().value.extend(row)
    return bytes(specification.SerializeToString())
