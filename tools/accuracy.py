#!/usr/bin/python3
"""Run `whet improve` on a corpus of FPCore, and have an independent judge score the answers.

usage: tools/accuracy.py WHET SHARED [POINTS]

SHARED holds tools/fpscore.py and corpus/fpcore. The judge needs Debian's python3-gmpy2.
It exits with 1 if any answer is more than half a bit worse than its input.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

MAX_BITS_WORSE = 0.5


def child_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def atoms(expression):
    return sum(map(atoms, expression)) if isinstance(expression, list) else 1


def study(whet, fpscore, problems, peer, points):
    """Return whet's CPU time on a file, the judge's rows by sampling, and pairs of whet's and the peer's sizes."""
    with tempfile.NamedTemporaryFile(suffix=".fpcore") as answers:
        start = child_seconds()
        # A formula that fails is named on standard error, and passed on as it is.
        subprocess.run([whet, "improve", problems, "--to", "fpcore"], stdout=answers, check=False)
        seconds = child_seconds() - start
        rows = {}
        for sampling, flags in ("bits", []), ("ordinary", ["--ordinary"]):
            command = [sys.executable, fpscore.__file__, problems, answers.name, "--json", "--points", points, *flags]
            rows[sampling] = [row for row in json.loads(subprocess.check_output(command))["cores"] if "skipped" not in row]
        ours, theirs = fpscore.read_cores(answers.name), fpscore.read_cores(peer) if peer.exists() else {}
    return seconds, rows, [(atoms(ours[key].body), atoms(core.body)) for key, core in theirs.items() if key in ours]


def summarize(name, studies):
    """Print a group's figures, and return the names of the answers that are worse than their inputs."""
    print(f"{name}: {sum(seconds for seconds, _, _ in studies):.1f} s of CPU")
    worse = []
    for sampling in "bits", "ordinary":
        rows = [row for _, by_sampling, _ in studies for row in by_sampling[sampling]]
        changes = [row["candidates"][0] - row["input"] for row in rows]
        worse += [row["name"] for row, change in zip(rows, changes) if change > MAX_BITS_WORSE]
        print(f"  {sampling:8} {len(rows):3} problems, {fmean(row['input'] for row in rows):5.2f} ->"
              f" {fmean(row['candidates'][0] for row in rows):.2f} bits, worst change {max(changes):+.2f}")
    if sizes := [pair for _, _, pairs in studies for pair in pairs]:
        print(f"  size against Herbie's: {sum(a for a, _ in sizes) / sum(b for _, b in sizes):.2f} in all,"
              f" {fmean(a / b for a, b in sizes):.2f} as a mean of ratios")
    return worse


def main():
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    whet, shared, points = sys.argv[1], Path(sys.argv[2]), (sys.argv[3:] or ["1000"])[0]
    if not (shared / "tools/fpscore.py").exists():
        sys.exit(f"the judge, {shared}/tools/fpscore.py, is not there")
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(shared / "tools"))
    import fpscore
    corpus = shared / "corpus/fpcore"
    studies = {path: study(whet, fpscore, path, corpus / "herbie-2.3" / path.relative_to(corpus / "problems"), points)
               for path in sorted((corpus / "problems").rglob("*.fpcore"))}
    reported = study(whet, fpscore, corpus / "reported.fpcore", corpus / "herbie-2.3/reported.fpcore", points)
    summarize("hamming", [each for path, each in studies.items() if path.parent.name == "hamming"])
    if worse := summarize("all", list(studies.values())) + summarize("reported", [reported]):
        sys.exit(f"worse than the input: {', '.join(worse)}")


if __name__ == "__main__":
    main()
