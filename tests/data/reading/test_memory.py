"""Under a memory cap, every form is read within it, or refused before the memory is spent."""

import gzip
import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

CAP = 0.6
# The peak comes from the kernel's own record, since getrusage would inherit that of the test run.
PROGRAM = """
import re, sys
from pathlib import Path
from cfcore.data.reading import ReadOptions, read
try:
    print(len(read(sys.argv[1], ReadOptions(layout=sys.argv[2])).data))
except ValueError as error:
    print("refused" if "GB of memory" in str(error) else error)
print(int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9)
"""


def by_user(users):
    return json.dumps(
        {user: {str(user % 97 + n): n % 5 + 1 for n in range(100)} for user in range(users)}
    ).encode()


def matrix(height, width):
    rows = (
        f"u{at}," + "," * (at % width) + "3" + "," * (width - 1 - at % width)
        for at in range(height)
    )
    return "\n".join([",".join(["user", *(f"f{at}" for at in range(width))]), *rows]).encode()


FORMS = {
    "ratings by user": (lambda: by_user(2000), "", "200000"),
    "too many ratings by user": (lambda: by_user(40_000), "", "refused"),
    "empty JSON lists": (lambda: b"[" + b"[]," * 13_000_000 + b"[]]", "", "refused"),
    "short rows": (lambda: b"user,item,rating,remark\n" + b"a,b,1\n" * 1_000_000, "", "refused"),
    "stray quotes": (lambda: b"user,item\n" + b'"a" b,"c"\n' * 2_000_000, "", "refused"),
    "padding": (lambda: b"11  22  3\n" * 2_000_000, "", "refused"),
    "all ids differ": (
        lambda: "".join(f"é{n},i{n},4\n" for n in range(1_800_000)).encode(),
        "",
        "refused",
    ),
    "an empty matrix": (lambda: matrix(4000, 4000), "", "refused"),
    "lists": (lambda: (b"1" + b" 123" * 99 + b"\n") * 60_000, "lists", "refused"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps the peak in /proc.")
@pytest.mark.parametrize("form", FORMS)
def test_read_within_the_cap_or_refused(tmp_path, form):
    make, layout, expected = FORMS[form]
    (path := tmp_path / "data.gz").write_bytes(gzip.compress(make(), 1))
    command, capped = (
        [sys.executable, "-c", PROGRAM, path, layout],
        os.environ | {"CFCORE_MEMORY_GB": str(CAP)},
    )
    outcome, peak = subprocess.run(
        command, env=capped, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert outcome == expected
    assert float(peak) <= CAP
