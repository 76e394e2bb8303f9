"""The peer for phases, workloads and anomalies: polars, ruptures and scikit-learn."""
import argparse
import json
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

Array = Any


def table(path: Path) -> Array:
    """Times, then metrics."""
    raw = path.read_bytes()
    names = pl.read_csv(raw[:raw.index(b"\n") + 1]).columns
    types = [pl.String if name == "IFACE" else pl.Float64 for name in names]
    return pl.read_csv(raw, schema_overrides=types).drop("IFACE", strict=False).to_numpy()


def phases(arguments: argparse.Namespace) -> Any:
    import ruptures
    series = table(arguments.input)[:, 1]
    search = ruptures.Binseg("l2", jump=1).fit((series - series.mean()) / series.std())
    return search.predict(pen=3 * np.log(len(series)))


def described(folder: Path) -> tuple[list[str], Array]:
    paths, rows = sorted(folder.glob("*.csv")), []
    for path in paths:
        values = table(path)[:, 1:]
        logs = np.log1p(abs(values))
        z = (logs - logs.mean(0)) / (logs.std(0) + 1e-9)
        rows.append(np.concatenate([*np.percentile(logs, [5, 25, 50, 75, 95], axis=0), logs.mean(0), logs.std(0),
                                    np.log1p(abs(values.mean(0))), (z[1:] * z[:-1]).mean(0),
                                    abs(np.diff(logs, axis=0)).mean(0)]))
    return [path.stem for path in paths], np.nan_to_num(rows)


def learn(arguments: argparse.Namespace) -> None:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.preprocessing import StandardScaler
    (names, features), labels = described(arguments.input), dict(pl.read_csv(arguments.workloads).rows())
    scaler = StandardScaler().fit(features)
    model = LinearDiscriminantAnalysis("lsqr", 0.05).fit(scaler.transform(features).clip(-6, 6),
                                                         [labels[name] for name in names])
    arguments.library.write_bytes(pickle.dumps((scaler, model)))


def identify(arguments: argparse.Namespace) -> Any:
    (names, features), (scaler, model) = described(arguments.input), pickle.loads(arguments.library.read_bytes())
    return dict(zip(names, model.predict(scaler.transform(features).clip(-6, 6))))


def anomalies(arguments: argparse.Namespace) -> Any:
    """Fits on 70% of the first half, and alerts above the highest score of its rest."""
    from sklearn.covariance import EmpiricalCovariance
    values = table(arguments.input)[:, 1:]
    half = len(values) // 2
    fitted = int(0.7 * half)
    z = (values - values[:fitted].mean(0)) / (values[:half].std(0) + 0.01 * np.ptp(values, axis=0) + 1e-9)
    covariance = EmpiricalCovariance(store_precision=False).fit(z[:fitted]).covariance_
    scores = (z @ np.linalg.inv(covariance + 1e-2 * np.eye(z.shape[1])) * z).sum(1)
    over = half + np.flatnonzero(scores[half:] > scores[fitted:half].max())
    return [[run[0], run[-1]] for run in np.split(over, np.flatnonzero(np.diff(over) > 10) + 1) if len(run)]


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (phases, learn, identify, anomalies)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("input", type=Path)
    parser.add_argument("--workloads", type=Path)
    parser.add_argument("--library", type=Path)
    chosen = parser.parse_args()
    json.dump(jobs[chosen.job](chosen), sys.stdout, default=float)
