"""`collect` from a real Prometheus, against curl fetching the same samples and dropping them."""
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from timing import measure

START, MINUTES, ENTITIES, HOURS_IN_A_REQUEST = 1709251200, 7 * 1440, 500, 12
METRICS = "container_cpu_usage_seconds_total", "container_memory_working_set_bytes"


def load(folder: Path) -> None:
    """A day at a time, since promtool reads its input again for every block."""
    random = np.random.default_rng(0)
    used = random.gamma(2, 5, (ENTITIES, MINUTES)).cumsum(1)
    held = random.integers(10 ** 4, 10 ** 6, (ENTITIES, MINUTES)) * 4096
    for first in range(0, MINUTES, 1440):
        with open(folder / "day.om", "w") as text:
            for metric, table in zip(METRICS, (used.round(3), held)):
                for pod, row in enumerate(table[:, first:first + 1440].tolist()):
                    text.writelines(f'{metric}{{pod="p{pod}"}} {value} {START + 60 * (first + k)}\n'
                                    for k, value in enumerate(row))
            text.write("# EOF\n")
        subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=54h", "-q",
                        "day.om", "data"], cwd=folder, check=True)


def race(whorl: Path, folder: Path, url: str) -> None:
    end, hours = START + 60 * MINUTES, HOURS_IN_A_REQUEST
    requests = [word for until in range(end, START, -3600 * hours) for word in (
        "--next", "-sf", "--noproxy", "*", f"{url}/api/v1/query", "-d", f"time={until}", "--data-urlencode",
        f'query={{__name__=~"{"|".join(METRICS)}"}}[{hours}h]')][1:]
    rounds = [(measure([whorl, "collect", "prometheus", "--url", url, "--store", folder / f"{turn}.whorl", "-q",
                        "--from", START, "--to", end]), measure(["curl", *requests])) for turn in range(4)][1:]
    own, peer = (float(np.median([cost.seconds for cost in side])) for side in zip(*rounds))
    print(f"collect prometheus: {own:.1f} s against curl's {peer:.1f} s, {own / peer:.2f} times as long, "
          f"in {max(cost.mebibytes for cost, _ in rounds):.0f} MiB")


def prometheus(whorl: Path, _: Path) -> None:
    """It needs Debian's prometheus package."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, or whorl would inherit its peak of memory.
        subprocess.run([sys.executable, __file__, name], check=True)
        Path(name, "p.yml").write_text("scrape_configs: []\n")
        with subprocess.Popen(["prometheus", "--config.file=p.yml", "--storage.tsdb.path=data",
                               "--storage.tsdb.retention.time=50y", f"--web.listen-address={address}"],
                              cwd=name, stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None and subprocess.run(
                        ["curl", "-sf", "--noproxy", "*", "-o", "/dev/null", f"http://{address}/-/ready"]).returncode:
                    time.sleep(0.2)
                race(whorl, Path(name), f"http://{address}")
            finally:
                server.kill()


if __name__ == "__main__":
    load(Path(sys.argv[1]))
