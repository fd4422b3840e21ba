import os
import sys

# Before numpy loads: its idle threads would spin on the cores that the jobs need.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

if __name__ == "__main__":
    from bidexp.garbage import collect_seldom

    collect_seldom()
    from bidexp.cli import main

    sys.exit(main(sys.argv[1:]))
