"""Run `spacy train` with the workflow's learner registered, and with one BLAS thread.

The matrices are too small to gain from threads, and on a busy machine idle BLAS threads make
training several times slower.
"""

import os
import sys

if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from spacy.cli import app

    import workflow.training.learner  # noqa: F401

    app(["train", *sys.argv[1:]], prog_name="spacy")
