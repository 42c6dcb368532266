"""Neural networks. An epoch of a sequence model races the same network in PyTorch."""

import gzip
from typing import Any

import numpy as np

import inputs
from harness import (
    ACCURACY,
    R2,
    Data,
    Input,
    Job,
    Quality,
    Row,
    Script,
    Settings,
    fit_predict,
    from_conda,
    real_file,
    recipe,
)

# A row of `cmudict` is a word's letters in this many columns, and then its phonemes in as many.
SIDE = 32


def padded(sequences: list[list[str]], known: list[list[str]], width: int) -> Any:
    """Tokens numbered from 2, with 1 for those that `known` lacks and 0 past the end."""
    numbers = {token: at + 2 for at, token in enumerate(sorted({t for s in known for t in s}))}
    rows = np.zeros((len(sequences), width), np.float32)
    for row, tokens in zip(rows, sequences, strict=True):
        row[: len(tokens)] = [numbers.get(token, 1) for token in tokens]
    return rows


@recipe
def polarity() -> Data:
    """Sentence polarity: 8,529 training sentences, split at spaces."""
    table = inputs.read_table("sentence_polarity.csv", "Pang and Lee's sentence polarity data")
    table = table.sample(frac=1, random_state=0)
    texts, rows = [text.split() for text in table["text"]], len(table) * 4 // 5
    x = padded(texts, texts[:rows], max(map(len, texts)))
    return inputs.split(x, inputs.codes(table["label"]), rows)


@recipe
def cmudict() -> Data:
    """Each word's first pronunciation, without stress. A twentieth of the words test."""
    path = real_file("cmudict.dict*", "the CMU Pronouncing Dictionary")
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines = [line.split(" #")[0].split() for line in text.decode().splitlines()]
    lines = [lines[at] for at in np.random.default_rng(0).permutation(len(lines))]
    entries = [line for line in lines if not line[0].endswith(")")]
    words = [list(word) for word, *_ in entries]
    sounds = [[sound.rstrip("012") for sound in sounds] for _, *sounds in entries]
    x = np.hstack([padded(side, side, SIDE) for side in (words, sounds)])
    return Data(x[len(x) // 20 :], x_test=x[: len(x) // 20])


def sklearn(data: Data, settings: Settings) -> Job:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    kind = MLPRegressor if data.y.dtype.kind == "f" else MLPClassifier
    sizes, batch, epochs = (settings[key] for key in ("hidden_layer_sizes", "batch_size", "epochs"))
    options = {"batch_size": batch, "max_iter": epochs, "n_iter_no_change": epochs}
    return fit_predict(lambda: kind(hidden_layer_sizes=sizes, random_state=0, **options), data)


def sklearn_autoencoder(data: Data, settings: Settings) -> Job:
    """Its middle layer has the activation too, and it predicts through the decoder as well."""
    from sklearn.neural_network import MLPRegressor

    outer, epochs = settings["hidden_layer_sizes"], settings["epochs"]
    sizes = [*outer, settings["n_components"], *outer[::-1]]
    options = {"batch_size": settings["batch_size"], "max_iter": epochs, "random_state": 0}
    return Job(
        lambda: MLPRegressor(hidden_layer_sizes=sizes, **options).fit(data.x, data.x),
        lambda model: model.predict(data.x_test),
    )


def rebuilt(data: Data, _: Settings, output: Any) -> float:
    errors = output.reshape(data.x_test.shape) - data.x_test
    return float(1 - np.mean(errors**2) / data.x_test.var(axis=0).mean())


def sklearn_perceptron(data: Data, settings: Settings) -> Job:
    from sklearn.linear_model import SGDClassifier

    rule = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "eta0": 1}
    options = {"average": True, "max_iter": settings["epochs"], "tol": None, "n_jobs": -1}
    return fit_predict(lambda: SGDClassifier(**rule, **options, random_state=0), data)


def descend(network: Any, loss_of: Any, n_rows: int, settings: Settings) -> Any:
    """Adam at a constant rate. A sparse embedding updates only the rows in use, as ours does."""
    import torch

    rate = settings["learning_rate"]
    tables = [part.weight for part in network.modules() if getattr(part, "sparse", False)]
    others = [part for part in network.parameters() if not any(part is t for t in tables)]
    optimizers = [torch.optim.Adam(others, rate, fused=True)]
    optimizers += [torch.optim.SparseAdam(tables, rate)] if tables else []
    for _ in range(settings["epochs"]):
        for batch in torch.randperm(n_rows).split(settings["batch_size"]):
            network.zero_grad()
            loss_of(batch).backward()
            for optimizer in optimizers:
                optimizer.step()
    return network.eval()


@from_conda
def pytorch(data: Data, settings: Settings) -> Job:
    import torch
    from torch import nn

    x, x_test = torch.from_numpy(data.x), torch.from_numpy(data.x_test)
    classifies = data.y.dtype.kind != "f"
    y = torch.from_numpy(data.y).long() if classifies else torch.from_numpy(data.y).float()[:, None]
    loss = nn.CrossEntropyLoss() if classifies else nn.MSELoss()

    def fit() -> Any:
        torch.manual_seed(0)
        network, width = nn.Sequential(), x.shape[1]
        for size in settings["hidden_layer_sizes"]:
            network.extend([nn.Linear(width, size), nn.ReLU(inplace=True)])
            nn.init.kaiming_uniform_(network[-2].weight)
            width = size
        network.append(nn.Linear(width, int(y.max()) + 1 if classifies else 1))
        return descend(network, lambda rows: loss(network(x[rows]), y[rows]), len(x), settings)

    def predict(network: Any) -> Any:
        with torch.inference_mode():
            return network(x_test).argmax(1) if classifies else network(x_test)[:, 0]

    return Job(fit, predict)


def trimmed(tokens: Any) -> Any:
    return tokens[:, : int((tokens > 0).sum(1).max())]


@from_conda
def pytorch_cnn(data: Data, settings: Settings) -> Job:
    import torch
    from torch import nn

    x, y, x_test = (torch.from_numpy(part).long() for part in (data.x, data.y, data.x_test))
    size, n_filters, widths = (settings[key] for key in CNN)

    def scores(network: Any, tokens: Any) -> Any:
        vectors = network["table"](trimmed(tokens)).transpose(1, 2)
        best = torch.cat([filters(vectors).max(2).values for filters in network["filters"]], 1)
        return network["head"](best.relu())

    def fit() -> Any:
        torch.manual_seed(0)
        table = nn.Embedding(int(x.max()) + 1, size, padding_idx=0, sparse=True)
        nn.init.uniform_(table.weight[2:], -0.05, 0.05)
        nn.init.zeros_(table.weight[:2])
        filters = nn.ModuleList(nn.Conv1d(size, n_filters, w, padding=w - 1) for w in widths)
        head = nn.Sequential(nn.Dropout(0.5), nn.Linear(len(widths) * n_filters, 2))
        network = nn.ModuleDict({"table": table, "filters": filters, "head": head})

        def loss(rows: Any) -> Any:
            return nn.functional.cross_entropy(scores(network, x[rows]), y[rows])

        return descend(network, loss, len(x), settings)

    def predict(network: Any) -> Any:
        with torch.inference_mode():
            return torch.cat([scores(network, part).argmax(1) for part in x_test.split(128)])

    return Job(fit, predict)


@from_conda
def pytorch_seq2seq(data: Data, settings: Settings) -> Job:
    import torch
    from torch import nn
    from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

    x, x_test = torch.from_numpy(data.x).long(), torch.from_numpy(data.x_test).long()
    size, hidden, n_tokens = settings["embedding_size"], settings["hidden_size"], int(x.max()) + 1

    def recur(unit: Any, vectors: Any, lengths: Any, state: Any = None) -> Any:
        """Packed, so that padding costs nothing. The result has a mask of the real positions."""
        states, last = unit(pack_padded_sequence(vectors, lengths, True, False), state)
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        return pad_packed_sequence(states, True)[0], real, last

    def encode(net: Any, sources: Any) -> Any:
        lengths = (sources > 0).sum(1) + 1
        vectors = net["source"](sources[:, : int(lengths.max())])
        memory, seen, last = recur(net["encoder"], vectors, lengths)
        return memory, seen, torch.cat(list(last), 1)[None]

    def attend(states: Any, memory: Any, seen: Any) -> Any:
        scores = (states @ memory.transpose(1, 2)).masked_fill(~seen[:, None], -torch.inf)
        return torch.cat([states, scores.softmax(2) @ memory], 2)

    def fit() -> Any:
        torch.manual_seed(0)
        joined = [nn.Linear(2 * hidden, hidden), nn.Tanh(), nn.Dropout(0.1)]
        net = nn.ModuleDict({side: nn.Embedding(n_tokens, size) for side in ("source", "target")})
        net["encoder"] = nn.GRU(size, hidden // 2, batch_first=True, bidirectional=True)
        net["decoder"] = nn.GRU(size, hidden, batch_first=True)
        net["head"] = nn.Sequential(*joined, nn.Linear(hidden, n_tokens))

        def loss(rows: Any) -> Any:
            (memory, seen, state), targets = encode(net, x[rows, :SIDE]), trimmed(x[rows, SIDE:])
            given, wanted = (nn.functional.pad(targets, ends) for ends in [(1, 0), (0, 1)])
            lengths = (targets > 0).sum(1) + 1
            states, real, _ = recur(net["decoder"], net["target"](given), lengths, state)
            scores = net["head"](attend(states, memory, seen)[real])
            return nn.functional.cross_entropy(scores, wanted[real])

        return descend(net, loss, len(x), settings)

    def greedy(net: Any, sources: Any) -> Any:
        memory, seen, state = encode(net, sources)
        out, live = torch.zeros(len(sources), SIDE + 1).long(), torch.arange(len(sources))
        for step in range(SIDE):
            states, state = net["decoder"](net["target"](out[live, step, None]), state)
            out[live, step + 1] = net["head"](attend(states, memory, seen)).argmax(2)[:, 0]
            goes_on = out[live, step + 1] > 0
            if not goes_on.any():
                break
            if not goes_on.all():
                live, memory, seen = live[goes_on], memory[goes_on], seen[goes_on]
                state = state[:, goes_on]
        return out[:, 1:]

    def predict(net: Any) -> Any:
        with torch.inference_mode():
            return torch.cat([greedy(net, part) for part in x_test[:, :SIDE].split(512)])

    return Job(fit, predict)


def words_right(data: Data, _: Settings, output: Any) -> float:
    return float(np.mean(np.all(output.reshape(-1, SIDE) == data.x_test[:, SIDE:], axis=1)))


def mlp(sizes: list[int], epochs: int) -> Settings:
    shape = {"hidden_layer_sizes": sizes, "batch_size": 128, "epochs": epochs}
    adam = {"solver": "adam", "learning_rate": 0.001, "schedule": "constant"}
    return shape | adam | {"early_stopping": False, "n_iter_no_change": None}


def perceptron(name: str, source: Input) -> Row:
    peers = {"sklearn": sklearn_perceptron}
    return Row(f"perceptron-{name}", source, "perceptron", {"epochs": 5}, ACCURACY, peers)


MLP: list[Script] = [sklearn, pytorch]
CNN = {"embedding_size": 128, "n_filters": 96, "filter_widths": [3, 4, 5]}
SEQ2SEQ = {"embedding_size": 64, "hidden_size": 256, "beam_width": 1}
EPOCH = {"epochs": 1, "schedule": "constant", "learning_rate": 0.002}

ROWS = [
    Row("mlp-fashion", inputs.fashion(), "mlp", mlp([128], 5), ACCURACY, MLP),
    Row("mlp-letter", inputs.letter(), "mlp", mlp([64, 64], 30), ACCURACY, MLP, goal=5),
    Row("mlp-housing", inputs.housing(), "mlp-regressor", mlp([100], 30), R2, MLP),
    Row("mlp-sparse", inputs.sparse(5000, 20_000, 10), "mlp", mlp([64], 5), ACCURACY, [sklearn]),
    Row("mlp-small", inputs.blobs(200, 10, 5, "float32"), "mlp", mlp([100], 100), ACCURACY, MLP),
    Row("mlp-large", inputs.ties(1_000_000, 6), "mlp", mlp([32], 1), ACCURACY, MLP),
    Row("mlp-f64", inputs.spambase("float64"), "mlp", mlp([100], 30), ACCURACY, [sklearn]),
    Row(
        "mlp-many-classes",
        inputs.blobs(10_000, 10, 200, "float32"),
        "mlp",
        mlp([100], 20),
        ACCURACY,
        MLP,
    ),
    Row(
        "autoencoder-fashion",
        inputs.fashion(20_000),
        "autoencoder",
        mlp([128], 3) | {"n_components": 16},
        Quality("variance rebuilt", rebuilt),
        {"sklearn": sklearn_autoencoder},
    ),
    perceptron("fashion", inputs.fashion(20_000)),
    perceptron("small", inputs.linear(200, 10, binary=True)),
    perceptron("sparse", inputs.sparse(100_000, 50_000)),
    Row(
        "text-cnn-polarity",
        polarity(),
        "text-cnn",
        CNN | EPOCH | {"batch_size": 64, "token_dropout": 0},
        ACCURACY,
        {"pytorch": pytorch_cnn},
    ),
    Row(
        "seq2seq-cmudict",
        cmudict(),
        "seq2seq",
        SEQ2SEQ | EPOCH | {"batch_size": 128},
        Quality("words right", words_right),
        {"pytorch": pytorch_seq2seq},
    ),
]
