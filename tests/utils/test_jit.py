import os
import shutil
import subprocess
import sys
from pathlib import Path

import wordvane

KERNEL_SOURCE = """
from wordvane.helper import get_offset
from wordvane.utils.jit import kernel

@kernel
def add_offset(value):
    return value + get_offset()
"""
HELPER_SOURCE = """
from wordvane.utils.jit import inline_kernel

@inline_kernel
def get_offset():
    return {offset}
"""
PROGRAM = """
from wordvane.example import add_offset
print(add_offset(1), len(add_offset.get_compiled().stats.cache_hits))
"""


def test_kernel_cache_is_invalidated_by_another_source_file(tmp_path):
    package = tmp_path / "wordvane"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(wordvane.__file__).parent, package, ignore=ignore)
    (package / "example.py").write_text(KERNEL_SOURCE, encoding="utf-8")
    environment = {key: value for key, value in os.environ.items() if "NUMBA" not in key}

    def run_kernel(offset):
        (package / "helper.py").write_text(HELPER_SOURCE.format(offset=offset), encoding="utf-8")
        command = [sys.executable, "-c", PROGRAM]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return output.split()

    assert run_kernel(10) == ["11", "0"]
    assert run_kernel(10) == ["11", "1"]
    assert run_kernel(200) == ["201", "0"]
    assert len(list(package.glob("__pycache__/*.nbi"))) == 1
