"""Time Declare discovery and checking beside pm4py, and compare verdicts with pm4py and Declare4Py.

    uv run --with pm4py --with declare4py python benchmarks/declare.py ../shared
    uv run python benchmarks/declare.py ../shared --parts scale    # needs no peer

Prints Markdown. Every tool starts from a loaded log, and runs in this process.
"""

import argparse
import gzip
import random
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from measuring import best
from printing import heading, row
from runners.peak import peak_megabytes

import seqsift as ss
from seqsift import declare

PM4PY_NAMES = {
    "existence": "Existence",
    "absence": "Absence",
    "exactly_one": "Exactly1",
    "init": "Init",
    "responded_existence": "Responded Existence",
    "coexistence": "Co-Existence",
    "noncoexistence": "Not Co-Existence",
    "nonsuccession": "Not Succession",
    "nonchainsuccession": "Not Chain Succession",
    **{
        short + way.lower(): kind + way
        for short, kind in {"": "", "alt": "Alternate ", "chain": "Chain "}.items()
        for way in ("Response", "Precedence", "Succession")
    },
}


def unzipped(path: Path, folder: str) -> str:
    target = Path(folder, path.stem)
    target.write_bytes(gzip.decompress(path.read_bytes()))
    return str(target)


def against_pm4py(logs: Path) -> None:
    import pm4py

    heading("log", "task", "seqsift", "pm4py", "ratio")
    for name in ("sepsis", "receipt"):
        compare_with_pm4py(pm4py, name, logs / f"{name}.xes.gz")


def compare_with_pm4py(pm4py: Any, name: str, path: Path) -> None:
    db, log = ss.read(path), pm4py.read_xes(str(path), return_legacy_log_object=True)
    repeats = 3 if name == "sepsis" else 1

    def report(task: str, run: Callable[[], Any], theirs: float) -> None:
        ours, _ = best(run, 15)
        row(name, task, f"{ours * 1000:.1f} ms", f"{theirs:.2f} s", f"{theirs / ours:.0f}")

    seconds, found = best(lambda: pm4py.discover_declare(log, min_support_ratio=0, min_confidence_ratio=0), repeats)
    keys = [(template, items) for template, rules in found.items() for items in rules]
    report("discover, all 32 templates", lambda: declare.discover(db, 1), seconds)
    report("the same, and its table", lambda: declare.discover(db, 1).to_polars(), seconds)

    seconds, diagnostics = best(lambda: pm4py.conformance_declare(log, found), repeats)
    lines = [f"{PM4PY_NAMES[kind]}[{items if isinstance(items, str) else ', '.join(items)}]" for kind, items in keys]
    result = declare.check(db, lines)
    report(f"check pm4py's {len(lines):,} constraints", lambda: declare.check(db, result.model).satisfied, seconds)
    report("the same, parsing them from text", lambda: declare.check(db, lines).satisfied, seconds)

    column_of = {key: column for column, key in enumerate(keys)}
    violated = np.zeros_like(result.violated)
    for trace, diagnosis in enumerate(diagnostics):
        violated[trace, [column_of[tuple(deviation)] for deviation in diagnosis["deviations"]]] = True
    differing = sorted({keys[column][0] for column in np.flatnonzero((violated != result.violated).any(axis=0))})
    row(name, f"templates with other verdicts in pm4py: {', '.join(differing) or 'none'}", "", "", "")


def against_declare4py(logs: Path) -> None:
    from Declare4Py.D4PyEventLog import D4PyEventLog
    from Declare4Py.ProcessMiningTasks.ConformanceChecking.MPDeclareAnalyzer import MPDeclareAnalyzer
    from Declare4Py.ProcessModels.DeclareModel import DeclareModel

    db, log = ss.read(logs / "sepsis.xes.gz"), D4PyEventLog(case_name="case:concept:name")
    heading("model", "seqsift", "Declare4Py", "verdicts", "violations", "differences")
    with tempfile.TemporaryDirectory() as folder:
        log.parse_xes_log(unzipped(logs / "sepsis.xes.gz", folder))
        # Declare4Py compares `is true` with the text "true", which a boolean never equals. Give it the text.
        for event in (event for trace in log.get_log() for event in trace):
            for name in [name for name, value in event.items() if isinstance(value, bool)]:
                event[name] = str(event[name]).lower()
        generated = Path(folder, "generated.decl")
        generated.write_text(generated_conditions())
        for path in [*(unzipped(logs / f"sepsis_{kind}.decl.gz", folder) for kind in ("nodata", "data")), generated]:
            model = declare.read_model(path)
            ours, result = best(lambda model=model: declare.check(db, model), 5)
            analyzer = MPDeclareAnalyzer(log, DeclareModel().parse_from_file(str(path)), consider_vacuity=True)
            theirs, browser = best(analyzer.run, 1)
            differences = result.satisfied != browser.get_metric("state").to_numpy().astype(bool)
            figures = (f"{count:,}" for count in (differences.size, result.violated.sum(), differences.sum()))
            row(Path(path).name, f"{ours * 1000:.1f} ms", f"{theirs:.2f} s", *figures)
            for column in np.flatnonzero(differences.any(axis=0)):
                print(f"{model[column]} differs in {differences[:, column].sum()} traces", file=sys.stderr)


def generated_conditions() -> str:
    """sepsis_data.decl uses two templates. This puts conditions on the others that Declare4Py can check."""
    lines = [f"activity {activity}" for activity in ("CRP", "Leucocytes")]
    for template in declare.TEMPLATES:
        if template.unary:
            lines.append(f"{template.name}[CRP] |A.CRP > 100 |{'' if template.name in ('Init', 'End') else '0,2,d'}")
        elif len(template.activation) == 1:
            a, b = ("CRP", "Leucocytes") if template.activation == "a" else ("Leucocytes", "CRP")
            lines.append(f"{template.name}[{a}, {b}] |A.CRP > 100 |T.Leucocytes <= 12.5 |")
            lines.append(f"{template.name}[{a}, {b}] |A.CRP > 100 |T.Leucocytes <= 12.5 |1,48,h")
    return "\n".join(lines)


def at_scale(logs: Path) -> None:
    helpdesk = ss.read(logs / "helpdesk.csv.gz")
    rng, weights = random.Random(0), list(accumulate(1 / rank for rank in range(1, 20_001)))
    texts = [rng.choices(range(20_000), cum_weights=weights, k=rng.randint(50, 350)) for _ in range(5_000)]
    cases = {
        "helpdesk": (helpdesk, 0.5, {}),
        "helpdesk, 100 times over": (helpdesk.take(np.tile(np.arange(len(helpdesk)), 100)), 0.5, {}),
        "sepsis, up to 3 targets": (ss.read(logs / "sepsis.xes.gz"), 0.5, {"max_targets": 3}),
        "5,000 random texts over 20,000 words, six ordering templates": (
            ss.Sequences(texts),
            0.05,
            {"templates": [kind + way for kind in ("", "Alternate ", "Chain ") for way in ("Response", "Precedence")]},
        ),
    }
    declare.check(helpdesk, declare.discover(helpdesk))
    heading("data", "events", "support", "constraints", "discover", "check", "peak memory so far")
    for name, (db, support, options) in cases.items():
        start = time.perf_counter()
        model = declare.discover(db, support, **options)
        discovered = time.perf_counter()
        declare.check(db, model)
        times = (f"{seconds:.3f} s" for seconds in (discovered - start, time.perf_counter() - discovered))
        row(name, f"{len(db.codes):,}", support, f"{len(model):,}", *times, f"{peak_megabytes():,.0f} MB")


PARTS = {"scale": at_scale, "pm4py": against_pm4py, "declare4py": against_declare4py}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path, help="the folder that holds data/logs")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.shared / "data" / "logs")
