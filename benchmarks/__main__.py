"""Time Shortlist beside its peers, and print a Markdown table. Run it while the machine does nothing else."""

import argparse
import logging

import joblib

from benchmarks.suites import SUITES
from benchmarks.timing import HEADING

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--suite", nargs="+", choices=[suite.__name__ for suite in SUITES], help="the default is all")
parser.add_argument("--data", nargs="+", help="other inputs, such as ml-latest-small or generated-2m")
parser.add_argument("--threads", type=int, default=joblib.cpu_count())
arguments = parser.parse_args()

logging.getLogger("shortlist").setLevel(logging.ERROR)
print(HEADING)
for suite, names in SUITES.items():
    if suite.__name__ in (arguments.suite or [suite.__name__]):
        for name in arguments.data or names:
            for row in suite(name, arguments.threads):
                print(row, flush=True)
