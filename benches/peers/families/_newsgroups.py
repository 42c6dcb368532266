"""The TF-IDF matrix on which the sparse models race."""

import inputs
from harness import Data, recipe


@recipe
def newsgroups() -> Data:
    """20 newsgroups by date, as scikit-learn's TF-IDF: 11,314 training rows, 130,107 columns."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    published = "20 Newsgroups (Ken Lang), split by date, with columns text and label"
    train, test = (
        inputs.read_table(f"20newsgroups_{part}.csv*", published) for part in ["train", "test"]
    )
    words = TfidfVectorizer()
    x, x_test = words.fit_transform(train["text"]), words.transform(test["text"])
    x.sort_indices()
    return Data(x, inputs.codes(train["label"]), x_test, inputs.codes(test["label"]))
