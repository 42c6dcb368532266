"""Races ml against its peers on the same inputs, and prints time, quality and memory."""

import argparse
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import conda, report
from harness.data import DATA_VARIABLE, ROOT, Absent
from harness.measure import Result, measure
from harness.rows import Peer, Program, Row, families, rows_of


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="a row, the start of some rows' names, or a family")
    add("--data", type=Path, metavar="DIR", help="the folder of the real data sets")
    add("--only", type=lambda names: names.split(","), metavar="A,B", help="contenders; we are ml")
    add("--runs", type=positive, metavar="N", help="default: many of a short job, one of a long")
    add("--threads", type=positive, metavar="N", help="default: all cores")
    add("--list", action="store_true", help="list the rows and their peers")
    add("--prepare", action="store_true", help="build and make the inputs, but time nothing")
    add("--save", action="store_true", help="write benches/results/threads-N/ROW.json")
    options = parser.parse_args()
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    if options.save and options.only and "ml" not in options.only:
        parser.error("--save needs ml among the contenders")
    return options


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def select(names: list[str]) -> list[tuple[str, Row]]:
    rows = [(family, row) for family in families() for row in rows_of(family)]
    selected = []
    for name in names or [""]:
        matches = (
            [(family, row) for family, row in rows if row.name == name]
            or [(family, row) for family, row in rows if row.name.startswith(name)]
            or [(family, row) for family, row in rows if family == name]
        )
        if not matches:
            sys.exit(f"no row starts with {name}; `cargo xtask bench --list` names them")
        selected += matches
    return selected


def limit_threads(threads: int | None) -> int:
    """Holds every process started from here to the same cores, whatever its thread pool."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))[:threads]
        os.sched_setaffinity(0, cores)
        threads = len(cores)
    threads = threads or os.cpu_count() or 1
    for pool in ["OMP", "OPENBLAS", "MKL", "RAYON"]:
        os.environ[f"{pool}_NUM_THREADS"] = str(threads)
    return threads


@functools.cache
def build(*arguments: str) -> str:
    """Builds one binary, and returns its path."""
    command = ["cargo", "build", "--release", "--quiet", "--message-format=json-render-diagnostics"]
    built = subprocess.run([*command, *arguments], cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if built.returncode != 0:
        sys.exit(f"cargo build {' '.join(arguments)} failed")
    artifacts = [json.loads(line).get("executable") for line in built.stdout.splitlines()]
    return str(next(filter(None, artifacts)))


def ours(family: str) -> str:
    # With the command among the packages, a crate has the same features whichever family uses it.
    packages = ["--package=benches", "--package=ml-cli", "--no-default-features"]
    if family == "interfaces":
        build(*packages, "--bin=ml")
    return build(*packages, f"--bin={family}", f"--features=benches/{family}")


def rival(binary: str) -> str:
    manifest = "--manifest-path=benches/rivals/Cargo.toml"
    return build(manifest, "--locked", "--target-dir=target/rivals", f"--bin={binary}")


def contenders(family: str, row: Row, only: list[str] | None) -> dict[str, list[str]]:
    """The command of each contender, ours first."""

    def serve(name: str, peer: Peer) -> list[str]:
        if isinstance(peer, Program):
            return [rival(peer.binary) if peer.binary else ours(family)]
        python = conda.interpreter() if peer in conda.PEERS else sys.executable
        return [python, str(Path(__file__).with_name("contender.py")), family, row.name, name]

    everyone = {"ml": Program(), **row.named_peers()}
    return {name: serve(name, peer) for name, peer in everyone.items() if not only or name in only}


def race(row: Row, commands: dict[str, list[str]], runs: int | None) -> list[Result]:
    report.print_header(row)
    results = []
    for name, command in commands.items():
        results.append(measure(name, command, row, runs))
        report.print_result(results[-1])
    # The first peer sets the bar. If it has not run, we do.
    judged = {result.name: result.quality for result in results if result.quality is not None}
    bars = [judged[name] for name in [*list(row.named_peers())[:1], *judged] if name in judged]
    for result in results:
        result.equal = result.quality is not None and row.quality.equals(result.quality, bars[0])
    report.print_verdict(results)
    return results


def main() -> None:
    options = parse_options()
    rows = select(options.rows)
    known = sorted({"ml", *(name for _, row in rows for name in row.named_peers())})
    if unknown := set(options.only or []) - set(known):
        sys.exit(f"{', '.join(sorted(unknown))} is not among the contenders: {', '.join(known)}")
    if options.data:
        os.environ[DATA_VARIABLE] = str(options.data)

    ready = []
    for family, row in rows:
        if options.list:
            print(f"{row.name:<32}{row.input.name:<44} {', '.join(row.named_peers())}")
            continue
        try:
            row.input.folder()
            if commands := contenders(family, row, options.only):
                ready.append((row, commands))
        except Absent as reason:
            print(f"{row.name}: skipped: {reason}")
    if options.prepare:
        return

    threads, we_failed = limit_threads(options.threads), False
    for row, commands in ready:
        results = race(row, commands, options.runs)
        if results[0].name == "ml" and results[0].failure:
            we_failed = True
        elif options.save:
            report.save(row, results, threads)
    sys.exit(we_failed)


if __name__ == "__main__":
    main()
