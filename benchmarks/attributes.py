"""Time bounds on attributes beside Seq2Pat, on loaded data, and check that both give the same patterns and supports.

    uv run python benchmarks/attributes.py ../shared
    uv run python benchmarks/attributes.py ../shared --rows 'bms2|median'

The sequences are public; their attributes are synthetic: a price from 1 to 100 for each event, and a clock that
moves on by 1 to 60 at each. Prints Markdown. Seq2Pat goes into an environment of its own, which needs uv.
"""

import argparse
import json
import random
import re
import subprocess
from functools import reduce
from itertools import accumulate
from operator import and_
from pathlib import Path

from measuring import RUNNERS, best
from printing import heading, row

import seqsift as ss

PEER = ["uv", "run", "--quiet", "--no-project", "--isolated", "--python", "3.11", "--with", "seq2pat==2.0.0", "python"]
RUNNER = RUNNERS / "seq2pat_runner.py"

# Seq2Pat's span and gap follow their definitions only on an attribute that never falls, such as the clock.
AVERAGE, MEDIAN = ("price", "average", 30, 70), ("price", "median", 40, 60)
GAP, SPAN = ("clock", "gap", 20, 300), ("clock", "span", None, 400)
ROWS = [
    ("bms2", 200, [AVERAGE]),
    ("bms2", 100, [GAP]),
    ("leviathan", 400, [("price", "average", 70, None)]),
    ("leviathan", 600, [MEDIAN]),
    ("leviathan", 100, [SPAN]),
    ("bms2", 150, [AVERAGE, MEDIAN, GAP, SPAN]),
    ("sign", 120, [("clock", "span", 600, 900)]),
]


def make_task(file: Path, min_support: int, bounds: list) -> dict:
    db, rng = ss.read(file), random.Random(0)
    sequences = [[db.code(item) + 1 for (item,) in steps] for steps in db]
    attributes = {
        "price": [[rng.randint(1, 100) for _ in items] for items in sequences],
        "clock": [list(accumulate(rng.randint(1, 60) for _ in items)) for items in sequences],
    }
    return {"sequences": sequences, "attributes": attributes, "min_support": min_support, "bounds": bounds}


def time_seqsift(task: dict, threads: int | None) -> tuple[float, set]:
    """The best of three times, after a run that loads the kernels, and the patterns as Seq2Pat lists them."""
    db = ss.Sequences(task["sequences"], attributes=task["attributes"])
    within = reduce(and_, [getattr(ss.attribute(name), figure)(*ends) for name, figure, *ends in task["bounds"]])

    def mine() -> tuple:
        found = ss.mine(db, task["min_support"], where=ss.length(min=2), within=within, threads=threads)
        return found, found.supports  # this sorts them, as Seq2Pat does

    mine()
    seconds, (found, supports) = best(mine, 3)
    items = ([int(item) for (item,) in pattern.steps] for pattern in found)
    return seconds, {(*own, support) for own, support in zip(items, supports.tolist(), strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds data/sequences")
    parser.add_argument("--rows", default="", help="a regex for the rows to run")
    arguments = parser.parse_args()
    heading("query", "patterns", "Seq2Pat, s", "seqsift on 1 thread, s", "on all cores, s", "times as fast")
    for data, min_support, bounds in ROWS:
        ranges = [f"{name} {figure} {low or ''}..{high or ''}" for name, figure, low, high in bounds]
        name = f"{data} {min_support}: {', '.join(ranges)}"
        if not re.search(arguments.rows, name):
            continue
        task = make_task(arguments.shared / "data" / "sequences" / f"{data}.spmf.gz", min_support, bounds)
        (single, ours), (parallel, again) = time_seqsift(task, 1), time_seqsift(task, None)
        output = subprocess.run([*PEER, RUNNER], input=json.dumps(task), stdout=subprocess.PIPE, text=True, check=True)
        peer = json.loads(output.stdout)
        theirs, seconds = set(map(tuple, peer["patterns"])), peer["seconds"]
        row(name, f"{len(ours):,}", f"{seconds:.1f}", f"{single:.3f}", f"{parallel:.3f}", f"{seconds / parallel:.0f}")
        if not ours == again == theirs:
            raise SystemExit(
                f"The answers differ. Only ours: {sorted(ours - theirs)[:3]}; theirs: {sorted(theirs - ours)[:3]}"
            )


if __name__ == "__main__":
    main()
