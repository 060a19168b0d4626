"""The names of the classification methods, importable without the `classify` extra for `--help`."""

AFFECT_METHOD = "affect"
METHOD_NAMES = (
    *(AFFECT_METHOD, "linear-svm", "kernel-svm", "logistic", "naive-bayes", "mlp"),
    *("mlknn", "brknn-a", "brknn-b"),
)
