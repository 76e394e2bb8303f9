"""Inputs that once broke a target, cut down. By target, and then by what they did."""
from fuzz.programs import call_frames

FINDINGS = {
    "call-frames": {"a register with a huge number took gigabytes": call_frames("05 f0fef43f 00" + "0a" * 15)},
    "column": {"only a separator": ","},
    "archive": {"a tar with a damaged first header crashed":
                (b"a".ljust(257, b"\0") + b"ustar").ljust(1024, b"\0")},
    "saved-phases": {
        "a missing number passed for a lack of memory":
            'phases of v2\n{"phases": 1, "metrics": [{"metric": "cpu", "unit": "cores", "marks": [[1, 0, 1]]}]}',
        "a count in place of a list was allocated": 'phases of v2\n{"phases": 1, "metrics": -1}'},
    "saved-groups": {"a count in place of a list was allocated": 'groups\n{"features": -1, "groups": 1}'},
    "saved-workloads": {"a count in place of a list was allocated": 'workloads\n{"metrics": -1}'},
    "saved-watch": {"a missing number passed for a lack of memory": 'watched phases of x\n[{"role": 0, "cpu": 1}]'},
}
