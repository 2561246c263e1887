"""pass^k as a table for a terminal."""

from collections.abc import Mapping
from typing import Any

from effectspan.model.text import counted

_MOST_ROWS = 20


def with_interval(rate: float, interval: tuple[float, float]) -> str:
    return f"{rate:.3f} ({interval[0]:.2f} to {interval[1]:.2f})"


def table(curves: Mapping[str, Any]) -> str:
    """The rates for each k, with the claimed ones beside the observed ones if `curves` has them."""
    titles = {"pass_hat_k": "pass^k"}
    if "claimed_pass_hat_k" in curves:
        titles = {"claimed_pass_hat_k": "claimed pass^k", "pass_hat_k": "observed pass^k"}
    ks = list(curves["pass_hat_k"])
    shown = ks if len(ks) <= _MOST_ROWS else [*ks[: _MOST_ROWS - 1], ks[-1]]
    lines = [f"{'k':>4}  " + "".join(f"{title:24}" for title in titles.values()) + "pass@k"]
    for k in shown:
        cells = "".join(f"{with_interval(curves[key][k], curves[key + '_interval'][k]):24}" for key in titles)
        lines.append(f"{k:>4}  {cells}{curves['pass_at_k'][k]:.3f}")
    note = f"{counted(curves['trial_count'], 'trial')} of {counted(curves['task_count'], 'task')}, with 95% intervals."
    if len(shown) < len(ks):
        note += f" The JSON has the other {len(ks) - len(shown)} rows."
    if curves["trial_count"] > len(ks) * curves["task_count"]:
        note += f" k stops at {len(ks)}, the fewest trials that a task has."
    if curves["unknown_count"]:
        note += f" {curves['unknown_count']} had no known result, and are not passes."
    return "\n".join([*lines, "", note])
