"""The checks of score.py on data whose causes, changes, workloads and anomalies people labelled."""
import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Labelled(NamedTuple):
    whorl: Path
    data: Path
    scratch: Path

    def text(self, *words: object) -> str:
        return subprocess.check_output([self.whorl, *map(str, words), "-q"], text=True)

    def json(self, *words: object) -> Any:
        return json.loads(self.text(*words, "-o", "json"))

    def truth(self, name: str) -> Any:
        return json.loads((self.data / "truth" / f"{name}.json").read_text())


Check = Callable[[Labelled], dict[str, float]]


def explain(trial: Labelled) -> dict[str, float]:
    def suspects(path: Path, event: Any) -> Any:
        return trial.json("explain", path, "--during", f"{event['from']}..{event['to']}", "--top", 99)["suspects"]

    shares: dict[str, list[float]] = {"labelled metrics ranked first": []}
    for name, server in trial.truth("servers").items():
        for event in server["causes"]:
            first = suspects(trial.data / "servers" / f"{name}.csv", event)[:len(event["metrics"])]
            shares["labelled metrics ranked first"].append(
                sum(suspect["metric"] in event["metrics"] for suspect in first) / len(event["metrics"]))
    for name, case in trial.truth("incidents").items():
        first = suspects(trial.data / "incidents" / f"{name}.csv", case)[0]
        shares.setdefault(f"{case['set']}: faulted service first", []).append(first["entity"] == case["entity"])
    return {title: float(np.mean(values)) for title, values in shares.items()}


CHECKS: dict[str, Check] = {"explain": explain}
