"""Entities from raw sentences, and tags from given tokens. spaCy runs only what each needs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from harness import Data, Job, Quality, Row, Settings, from_conda, real_file, recipe

TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
KINDS = {"PER": 0, "PERSON": 0, "LOC": 1, "GPE": 1, "FAC": 1, "ORG": 2}
BATCH = 256


def sentences(name: str, published: str) -> Iterator[tuple[str, list[list[str]]]]:
    """The text and the rows of each sentence."""
    for block in real_file(name, published).read_text("utf-8").strip().split("\n\n"):
        lines = block.split("\n")
        text = next(line for line in lines if line.startswith("# text = "))[9:]
        yield text, [row for line in lines if (row := line.split("\t"))[0].isdigit()]


@recipe
def uner() -> Data:
    lines: list[str] = []
    names: list[list[int]] = []
    for text, rows in sentences("uner_ewt_test.iob2", "in UniversalNER/UNER_English-EWT"):
        end = 0
        for _, word, label, *_ in rows:
            start = text.encode().find(word.encode(), end)
            end = start + len(word.encode()) if start >= 0 else end
            if label.startswith("B-"):
                names.append([len(lines), start, end, KINDS[label[2:]]])
            elif label.startswith("I-"):
                names[-1][2] = end
        lines.append(text)
    return Data(
        extra={"names": np.ravel(names)}, files={"sentences.txt": "\n".join(lines).encode()}
    )


@recipe
def ewt() -> Data:
    found = [rows for _, rows in sentences("en_ewt-ud-test.conllu", "in UD_English-EWT")]
    text = "\n".join("\t".join(row[1] for row in rows) for rows in found)
    tags = [TAGS.split().index(row[3]) for rows in found for row in rows]
    return Data(extra={"tags": np.array(tags)}, files={"sentences.txt": text.encode()})


def lines_of(data: Data) -> list[str]:
    return (data.folder / "sentences.txt").read_text("utf-8").split("\n")


@from_conda
def spacy_entities(data: Data, _: Settings) -> Job:
    import spacy

    model, lines = spacy.load("en_core_web_sm", enable=["ner"]), lines_of(data)

    def output(documents: list[Any]) -> list[int]:
        return [
            number
            for line, (text, document) in enumerate(zip(lines, documents, strict=True))
            for name in document.ents
            if name.label_ in KINDS
            for number in (
                line,
                len(text[: name.start_char].encode()),
                len(text[: name.end_char].encode()),
                KINDS[name.label_],
            )
        ]

    return Job(lambda: list(model.pipe(lines, batch_size=BATCH)), output=output)


@from_conda
def spacy_tags(data: Data, _: Settings) -> Job:
    import spacy

    # Its rules for universal tags read the parse.
    parts = ["tok2vec", "tagger", "parser", "attribute_ruler"]
    model, lines = spacy.load("en_core_web_sm", enable=parts), lines_of(data)
    numbers = {tag: number for number, tag in enumerate(TAGS.split())}

    def tag() -> list[Any]:
        given = (spacy.tokens.Doc(model.vocab, line.split("\t")) for line in lines)
        return list(model.pipe(given, batch_size=BATCH))

    return Job(tag, output=lambda docs: [numbers.get(t.pos_, -1) for doc in docs for t in doc])


def f1(data: Data, _: Settings, output: Any) -> float:
    right, found = ({*map(tuple, flat.reshape(-1, 4))} for flat in (data.extra["names"], output))
    return 2 * len(right & found) / (len(right) + len(found))


F1 = Quality("F1", f1)
RIGHT = Quality("accuracy", lambda data, _, tags: float(np.mean(tags == data.extra["tags"])))

ROWS = [
    Row("entities", uner(), "entities", {}, F1, {"spacy": spacy_entities}, predicts=False, goal=50),
    Row("tags", ewt(), "tags", {}, RIGHT, {"spacy": spacy_tags}, predicts=False),
]
