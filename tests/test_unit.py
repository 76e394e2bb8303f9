import subprocess

import pytest

from support import BUILDS

NAMES = subprocess.check_output([BUILDS["plain"] / "tests/unit"], text=True).split()


@pytest.mark.parametrize("name", NAMES)
def test_unit(build, name):
    done = subprocess.run([build / "tests/unit", name], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    if "[  SKIPPED ]" in done.stdout + done.stderr:
        pytest.skip("it takes a right that this user lacks")
