"""Score articles and show the words behind the scores.

python example.py                      three fictional articles
python example.py story.txt news.csv   your own
"""

import argparse
from collections.abc import Iterator

import spacy_affect
from spacy_affect.cli.shared import exit_on_user_error, print_note
from spacy_affect.errors import escape_control_characters
from spacy_affect.files.readers import open_sources
from spacy_affect.files.rows import read_rows

FICTIONAL_ARTICLES = [
    "Storm wrecks harbour at Port Ellery\n\nFrightened families fled as the sea wall collapsed. "
    "Fishermen are furious that repairs were delayed, and two boats are still missing.",
    "Orchard town celebrates record harvest\n\nGrowers were overjoyed after a splendid summer. "
    "They hope the new market will bring friends and prosperity to the valley.",
    "Council sets date for vote\n\nThe government will publish the interest rate on Thursday. "
    "Hope Marrowby, the clerk, said that the hall opens at nine.",
]


def read_articles(paths: list[str]) -> Iterator[str]:
    with open_sources(paths, print_note) as sources:
        for rows in read_rows(sources):
            yield from rows.texts


def main() -> None:
    parser = argparse.ArgumentParser(description="Score articles for affect.")
    parser.add_argument("files", nargs="*", help="text, CSV, JSON or feed files")
    parser.add_argument("--model", help='"fast", "accurate" or a trained pipeline')
    arguments = parser.parse_args()

    nlp = spacy_affect.load(arguments.model)
    for doc in nlp.pipe(read_articles(arguments.files) if arguments.files else FICTIONAL_ARTICLES):
        affect = doc._.affect
        if not affect.words:
            print(f"({affect.status.replace('_', ' ')})\n")
            continue
        counts = ", ".join(f"{name} {count}" for name, count in affect.counts.items() if count)
        marked = ", ".join(f"{word.text} ({word.label_})" for word in doc.ents)
        print(escape_control_characters(" ".join(next(doc.sents).text.split())[:100]))
        if affect.valence is not None:
            print(f"  valence {affect.valence:+.2f} ({affect.valence_label})", end=", ")
            print(f"top emotion: {affect.top_emotion}")
        print(f"  words: {escape_control_characters(marked) or 'none'}")
        print(f"  affects: {counts or 'none'}; polarity {affect.polarity:+.2f}\n")


if __name__ == "__main__":
    with exit_on_user_error():
        main()
