"""Validation of the sizes that a pickle declares, which the C unpickler allocates unchecked."""

import pickle
import pickletools
import re

_OPCODES = {ord(opcode.code): opcode for opcode in pickletools.opcodes}
_LENGTH_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT1: 1,
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
_MAX_SHORT_STRING_BYTES = 40
_SHORT_STRINGS = [
    b"|".join(
        rb"%b.{%d}" % (re.escape(length.to_bytes(width, "little")), length)
        for length in range(_MAX_SHORT_STRING_BYTES)
    )
    for width in (1, 4)
]
# A run of the opcodes that a vocabulary consists of, none of which can allocate much. A Python
# loop over them would take several times as long as unpickling.
_HARMLESS_RUN = re.compile(
    rb"(?:[\x8cCU](?:%b)\x94?+|j....(?:J....|M..)?+|J....|M..|[hqK].|r..[\0-\x0f]\0|X(?:%b)"
    rb"|G.{8}|[(eu\x94])*+" % tuple(_SHORT_STRINGS),
    re.DOTALL,
)


def check_declared_sizes(data: bytes) -> None:
    """Check that no length or memo index in the pickle exceeds what its size allows.

    Raises:
        pickle.UnpicklingError: If one does, or the pickle is truncated or has an extension code.
    """
    position, limit = 0, len(data)
    while True:
        match = _HARMLESS_RUN.match(data, position, limit)
        assert match is not None
        position = match.end()
        if position == limit < len(data):  # the end of a frame
            limit = len(data)
            continue
        if position == limit or (opcode := _OPCODES.get(data[position])) is None:
            raise pickle.UnpicklingError(f"no valid opcode at byte {position}")
        if opcode.name == "STOP":
            return
        start, position = position + 1, _find_opcode_end(data, position, opcode)
        is_valid = position <= limit and not opcode.name.startswith("EXT")
        if opcode.name == "FRAME":
            frame_end = position + int.from_bytes(data[start:position], "little")
            is_valid = is_valid and frame_end <= limit == len(data)
            limit = frame_end
        elif opcode.name == "LONG_BINPUT":
            is_valid = is_valid and int.from_bytes(data[start:position], "little") <= len(data)
        elif opcode.name == "PUT":
            is_valid = is_valid and int(data[start:position]) <= len(data)
        if not is_valid:
            raise pickle.UnpicklingError(f"invalid {opcode.name} at byte {start - 1}")


def _find_opcode_end(data: bytes, position: int, opcode: pickletools.OpcodeInfo) -> int:
    """Return the offset after the opcode's argument, which may exceed the size of `data`."""
    start = position + 1
    if opcode.arg is None:
        return start
    if opcode.arg.n >= 0:
        return start + opcode.arg.n
    if width := _LENGTH_BYTES.get(opcode.arg.n):
        return start + width + int.from_bytes(data[start : start + width], "little")
    line_count = 2 if opcode.name in ("GLOBAL", "INST") else 1
    for _ in range(line_count):
        start = data.find(b"\n", start) + 1 or len(data) + 1
    return start
