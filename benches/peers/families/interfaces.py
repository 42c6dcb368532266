"""What the pipeline and the command cost; docs/speed.md says what each kind of row compares."""

import pickle
import tempfile
from typing import Any

import numpy as np

import inputs
from harness import THREADS, Data, Input, Job, Program, Quality, Row, Settings, recipe

RECORDS = 200
# Accuracy or R². The two sides set aside different test rows, so they cannot agree more closely.
SCORE = Quality("score", lambda _, __, output: float(output[0]), tolerance=0.02)
REAL = {
    "adult": ("adult_train.csv*", "income"),
    "housing": ("california_housing.csv", "median_house_value"),
    "letter": ("letter_recognition.csv", "lettr"),
    "sms": ("sms_spam.csv", "label"),
}


def saved(table: Any) -> Data:
    return Data(files={"table.csv": table.to_csv(index=False, float_format="%.6g").encode()})


@recipe
def real(name: str, rows: int | None = None) -> Data:
    file, target = REAL[name]
    table = inputs.read_table(file, "named in docs/speed.md")[:rows]
    return saved(table.drop(columns=target).assign(y=table[target]))


@recipe
def generated(kind: str, rows: int, cols: int) -> Data:
    import pandas as pd

    data = getattr(inputs, kind)(rows, cols).make()
    return saved(pd.DataFrame(data.x).add_prefix("x").assign(y=data.y))


def pipeline(table: Any, settings: Settings) -> Any:
    """What a careful user of scikit-learn would write."""
    from sklearn import compose, ensemble, impute, linear_model, preprocessing
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    task = "Regressor" if settings.get("regress") else "Classifier"
    model = {
        "forest": getattr(ensemble, f"RandomForest{task}")(n_jobs=THREADS, random_state=0),
        "boosting": getattr(ensemble, f"HistGradientBoosting{task}")(early_stopping=False),
        "logistic": linear_model.LogisticRegression(max_iter=1000),
        "ridge": linear_model.Ridge(),
    }[settings["model"]]
    if "text" in settings:
        words = compose.make_column_transformer((TfidfVectorizer(), settings["text"]))
        return make_pipeline(words, model)
    if settings["model"] in ("forest", "boosting"):
        numbers = "passthrough"
        words = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    else:
        numbers = make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
        words = preprocessing.OneHotEncoder(handle_unknown="ignore")
    texts = table.select_dtypes(exclude="number").columns
    return make_pipeline(compose.make_column_transformer((words, texts), remainder=numbers), model)


def read(data: Data) -> tuple[Any, Any]:
    import pandas as pd

    table = pd.read_csv(data.folder / "table.csv")
    return table, table.pop("y")


def script(data: Data, settings: Settings) -> Job:
    from sklearn.model_selection import train_test_split

    def train() -> list[float]:
        x, y = read(data)
        classes = None if settings.get("regress") else y
        x, x_test, y, y_test = train_test_split(
            x, y, test_size=0.2, random_state=0, stratify=classes
        )
        model = pipeline(x, settings).fit(x, y)
        with tempfile.TemporaryFile() as file:
            pickle.dump(model, file)
        return [model.score(x_test, y_test)]

    pipeline(read(data)[0], settings)
    return Job(train)


def sklearn(data: Data, settings: Settings) -> Job:
    x, y = read(data)
    model = pipeline(x, settings).fit(x, y)
    # Threads only slow it down on one row.
    if settings["model"] == "forest":
        model[-1].n_jobs = 1
    rows = [x[at : at + 1] for at in range(RECORDS)]

    def score(predicted: Any) -> list[float]:
        return [np.mean(np.ravel(predicted) == y[:RECORDS])]

    return Job(lambda: [model.predict(row) for row in rows], output=score)


JOBS: dict[str, tuple[dict[str, Any], float]] = {
    "pipeline": ({"library": Program()}, 1 / 1.2),
    "command": ({"pipeline": Program()}, 1 / 1.2),
    "train": ({"script": script}, 3),
    "save": ({"fitting": Program()}, 1),
    "record": ({"sklearn": sklearn}, 20),
}
TABLES: dict[str, tuple[Input, Settings]] = {
    "adult": (real("adult"), {}),
    "small": (real("adult", 200), {}),
    "letter": (real("letter"), {}),
    "housing": (real("housing"), {"regress": True}),
    "sms": (real("sms"), {"text": "text"}),
    "classes": (generated("classes", 100_000, 30), {}),
    "linear": (generated("linear", 400_000, 30), {"regress": True}),
}


def row(name: str) -> Row:
    job, model, table = name.split("-")
    (peers, goal), (source, settings) = JOBS[job], TABLES[table]
    weighs = job not in ("command", "train")
    return Row(name, source, job, {"model": model, **settings}, SCORE, peers, False, goal, weighs)


FITS = ["forest-adult", "forest-small", "forest-housing", "boosting-adult", "boosting-classes"]
FITS += ["logistic-adult", "logistic-classes", "ridge-linear"]

ROWS = [
    *(row(f"pipeline-{fit}") for fit in [*FITS, "svm-letter", "mlp-letter"]),
    *(row(f"{job}-{fit}") for job in ["command", "train"] for fit in [*FITS, "logistic-sms"]),
    *(row(f"save-forest-{table}") for table in ["adult", "letter", "housing", "classes"]),
    *(row(f"record-{model}-adult") for model in ["forest", "boosting", "logistic"]),
    row("record-logistic-sms"),
]
