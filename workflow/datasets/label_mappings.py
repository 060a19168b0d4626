"""Model-written mappings from each data set's labels to valence and emotion ratings."""

# Three-way labels have no intensity, so they map to a clear but not extreme valence.
THREE_WAY_VALENCES = {"negative": -0.6, "neutral": 0.0, "mixed": 0.0, "positive": 0.6}

# Each label's valence, and the probability that it implies each of the eight emotions.
# GOEMOTIONS_MAPPING must stay in the order of the data set's label ids.
GOEMOTIONS_MAPPING: dict[str, tuple[float, dict[str, float]]] = {
    "admiration": (0.65, {"trust": 0.6, "joy": 0.5}),
    "amusement": (0.45, {"joy": 0.8}),
    "anger": (-0.7, {"anger": 1, "disgust": 0.2}),
    "annoyance": (-0.5, {"anger": 0.8, "disgust": 0.2}),
    "approval": (0.3, {"trust": 0.6}),
    "caring": (0.3, {"trust": 0.6}),
    "confusion": (-0.1, {"surprise": 0.3}),
    "curiosity": (0.0, {"anticipation": 0.4}),
    "desire": (0.2, {"anticipation": 0.8}),
    "disappointment": (-0.5, {"sadness": 0.8}),
    "disapproval": (-0.35, {"anger": 0.4, "disgust": 0.2}),
    "disgust": (-0.7, {"disgust": 1}),
    "embarrassment": (-0.45, {"sadness": 0.4, "disgust": 0.2}),
    "excitement": (0.65, {"joy": 1, "anticipation": 0.6}),
    "fear": (-0.55, {"fear": 1}),
    "gratitude": (0.6, {"joy": 0.6, "trust": 0.5}),
    "grief": (-0.7, {"sadness": 1}),
    "joy": (0.7, {"joy": 1}),
    "love": (0.75, {"joy": 0.9, "trust": 0.4}),
    "nervousness": (-0.45, {"fear": 1, "anticipation": 0.4}),
    "optimism": (0.4, {"anticipation": 0.9, "joy": 0.3}),
    "pride": (0.65, {"joy": 1}),
    "realization": (0.0, {"surprise": 0.4}),
    "relief": (0.5, {"joy": 0.8}),
    "remorse": (-0.3, {"sadness": 0.8}),
    "sadness": (-0.6, {"sadness": 1}),
    "surprise": (0.05, {"surprise": 1}),
    "neutral": (0.0, {}),
}
GOODNEWSEVERYONE_MAPPING: dict[str, tuple[float, dict[str, float]]] = {
    "anger": (-0.55, {"anger": 1}),
    "annoyance": (-0.35, {"anger": 0.7}),
    "disgust": (-0.6, {"disgust": 1}),
    "fear": (-0.55, {"fear": 1}),
    "guilt": (-0.5, {"sadness": 0.3, "disgust": 0.3}),
    "joy": (0.6, {"joy": 1}),
    "love_including_like": (0.55, {"joy": 0.8, "trust": 0.3}),
    "negative_anticipation_including_pessimism": (-0.35, {"anticipation": 0.6, "fear": 0.4}),
    "negative_surprise": (-0.35, {"surprise": 0.8}),
    "positive_anticipation_including_optimism": (0.35, {"anticipation": 1, "joy": 0.3}),
    "positive_surprise": (0.35, {"surprise": 0.8, "joy": 0.4}),
    "pride": (0.45, {"joy": 0.8}),
    "sadness": (-0.65, {"sadness": 1}),
    "shame": (-0.45, {"disgust": 0.4, "sadness": 0.3}),
    "trust": (0.2, {"trust": 1}),
}
