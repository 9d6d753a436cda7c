"""Each module here is a suite, found by its name. Its docstring heads its report.

A suite defines:

TASKS       the names of its tasks.
ROWS        how many inputs each contender explains by default.
CONTENDERS  name -> `run(task, rows)`, which returns a `measure.Run`. A name that starts with
            "limpet" runs in this environment and any other in the peers', so import inside `run`.
audit       `audit(task, explanations)` returns a dict of figures for each explanation. The table
            shows their means, and skips NaN.
GOALS       a list of `report.Goal`.
NEEDS       optional: module -> the arguments of `python` that install it. Without one, the suite
            is skipped, and says so.

Times, calls and rows are per explanation. "Peak MB" is of a contender's process and its children,
over all tasks.
"""
