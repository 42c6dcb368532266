"""Vectorising text. Fitting gives the training matrix too, and predicting is the transform."""

import string
from typing import Any

import inputs
from harness import Data, Input, Job, Row, Settings, recipe, same

SMS = "the SMS Spam Collection (Almeida and Gómez Hidalgo), with a column text"
NEWS = "20 Newsgroups (Ken Lang), split by date, with columns text and label"
CYRILLIC = "абцдефгхийклмнопщрстувшжыз"
SPELLINGS = {
    "plain": {},
    # Typeset English, in which most documents have a character that is not ASCII.
    "curly": str.maketrans("'\"", "\u2019\u201d"),
    "cyrillic": str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper()),
}


def packed(train: Any, test: Any) -> Data:
    parts = {"train": train, "test": test}
    return Data(files={name: "\0".join(texts).encode() for name, texts in parts.items()})


@recipe
def posts(every: int = 1, spelling: str = "plain") -> Data:
    tables = (inputs.read_table(f"20newsgroups_{part}.csv*", NEWS) for part in ["train", "test"])
    return packed(*(table["text"][::every].str.translate(SPELLINGS[spelling]) for table in tables))


@recipe
def messages() -> Data:
    texts = inputs.read_table("sms_spam.csv*", SMS)["text"]
    return packed(texts[:4500], texts[4500:])


def sklearn(data: Data, settings: Settings) -> Job:
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer

    train, test = (
        (data.folder / name).read_bytes().decode().split("\0") for name in ["train", "test"]
    )
    own = {key: tuple(v) if isinstance(v, list) else v for key, v in settings.items()}
    kind = TfidfVectorizer if own.pop("use_idf", True) else HashingVectorizer

    def fit() -> Any:
        model = kind(**own)
        return model, model.fit_transform(train)

    return Job(fit, lambda fitted: fitted[0].transform(test), lambda fitted: [abs(fitted[1]).sum()])


# Only we normalise Unicode, so a few tokens differ.
TOTAL = same("total weight", 1e-3)


def row(name: str, source: Input, **settings: Any) -> Row:
    return Row(f"tfidf-{name}", source, "tfidf", settings, TOTAL, [sklearn], goal=15)


ROWS = [
    row("newsgroups", posts()),
    row("messages", messages()),
    row("curly", posts(4, "curly")),
    row("cyrillic", posts(4, "cyrillic")),
    row("pairs", posts(4), ngram_range=[1, 2], min_df=2),
    row("characters", messages(), analyzer="char_wb", ngram_range=[2, 5]),
    row("hashing", posts(4), n_features=1 << 20, alternate_sign=True, use_idf=False),
]
