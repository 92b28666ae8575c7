import re

import llvmlite.binding as llvm
import pytest

from wordvane.training.sgd.microkernel import build_microkernel
from wordvane.training.sgd.microkernel_layout import MicrokernelConfig


@pytest.mark.parametrize(
    ("triple", "cpu", "vector_width", "instruction"),
    [
        ("aarch64-unknown-linux-gnu", "", 8, r"fmla\s+v\d+\.4s"),
        ("x86_64-unknown-linux-gnu", "haswell", 8, r"vfmadd\w+ps\s.*%ymm"),
        ("x86_64-unknown-linux-gnu", "skylake-avx512", 16, r"vfmadd\w+ps\s.*%zmm"),
    ],
)
def test_build_microkernel_compiles_to_simd(triple, cpu, vector_width, instruction):
    config = MicrokernelConfig(
        dimensions=100, row_width=112, negative_count=7, overwrite_inputs=False
    )
    module = llvm.parse_assembly(build_microkernel(config, vector_width))
    module.verify()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, codemodel="small")
    assert re.search(instruction, machine.emit_assembly(module))
