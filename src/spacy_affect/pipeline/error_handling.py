"""spaCy's error handler contract, for components that annotate Docs in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spacy.tokens import Doc
from spacy.util import raise_error

type ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]


class BatchComponent:
    """A subclass implements `_annotate`, and passes its batches to `_annotate_batches`."""

    name: str
    _error_handler: ErrorHandler | None = None

    def _annotate(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        """Call `error_handler` for a Doc that cannot be annotated, as spaCy's components do."""
        self._error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        """Return the error handler. The default one raises the error."""
        return self._error_handler or raise_error

    def _annotate_batches(self, batches: Iterable[list[Doc]]) -> Iterator[Doc]:
        """Yield the annotated Docs. One that fails goes to the error handler, and is left out."""
        for docs in batches:
            try:
                self._annotate(docs)
            except Exception as error:
                if len(docs) == 1 or self.get_error_handler() is raise_error:
                    self.get_error_handler()(self.name, self, docs, error)
                else:
                    yield from self._annotate_batches([doc] for doc in docs)
            else:
                yield from docs
