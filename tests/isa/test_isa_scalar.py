"""Each scalar ALU opcode in each form, on edge and random operands, against isa_reference.py."""

import itertools
import random

import pytest

import isa_llvm
from isa_forms import forms
from isa_machine import DEFAULT_MODE, Dispatch, Memory
from isa_reference import SCALAR
from isa_syntax import Instruction, signed, width
from isa_wave import edges, sample

# Each workgroup has a case of five 64-bit values: a, b, the result, EXEC and SCC.
PROLOGUE = """
    s_mul_i32 s2, s2, 40
    s_load_dwordx8 s[16:23], s[0:1], s2
    s_load_dword s24, s[0:1], s2 offset:32
    s_cmp_lg_u32 s24, 0
    s_mov_b64 exec, s[22:23]
"""
EPILOGUE = """
    s_cselect_b32 s24, 1, 0
    s_mov_b64 s[22:23], exec
    s_mov_b64 exec, 1
    v_mov_b32 v0, s2
""" + "".join(f"v_mov_b32 v1, s{16 + i}\nglobal_store_dword v0, v1, s[0:1] offset:{4 * i}\n"
              for i in range(9)) + "s_endpgm"


def as_type(pattern, t):
    return signed(pattern, width(t)) if t[0] == "i" else pattern % (1 << width(t))


def expected(instruction, case):
    a, b, old, lanes, scc = case
    opcode = SCALAR[instruction.name]
    t = "u32" if opcode.result == "-" else opcode.result
    sources = zip(instruction.operands[-len(opcode.sources):], opcode.sources, (a, b))
    arguments = [as_type(operand.pattern(kind) if operand.kind == "constant" else value, kind)
                 for operand, kind, value in sources]
    extras = {"scc": scc, "old": as_type(old, t), "exec": lanes}
    exact = opcode.function(*arguments, *(extras[f] for f in extras if f in opcode.flags))
    result = exact % (1 << width(t))
    rules = {"nonzero": result != 0, "overflow": exact != as_type(result, t),
             "less": arguments[0] < arguments[-1], "greater": arguments[0] > arguments[-1]}
    scc = next((rules[flag] for flag in opcode.flags if flag in rules), scc)
    if "exec" in opcode.flags:
        result, lanes = lanes, result
    if opcode.result != "-":
        old = old >> width(t) << width(t) | result
    return [a, b, old, lanes, scc]


@pytest.fixture(scope="module")
def frame():
    return [isa_llvm.assemble(part) for part in (PROLOGUE, EPILOGUE)]


@pytest.mark.parametrize("name", SCALAR)
def test_opcode(machine, frame, name):
    rng = random.Random(name)
    first, second = SCALAR[name].sources[0], SCALAR[name].sources[-1]
    pairs = [*itertools.product(edges(first), edges(second))]
    for line in (line for line in forms("scalar") if line.startswith(name + " ")):
        pairs += [(sample(first, rng), sample(second, rng)) for _ in range(30)]
        cases = [[a, b, sample("u64", rng), sample("u64", rng), rng.randrange(2)] for a, b in pairs]
        pairs = rng.sample(pairs, 10)
        memory = Memory()
        values = memory.add_array("Q", [value for case in cases for value in case])
        kernel = memory.add_kernel(forms("scalar")[line].join(frame), DEFAULT_MODE, 2 << 1 | 1 << 7)
        machine.complete(memory, Dispatch(kernel, values, (len(cases), 1, 1), (1, 1, 1)))
        instruction = Instruction(line)
        for i, case in enumerate(cases):
            actual = memory.array(values + 40 * i, "Q", 5)
            assert actual == expected(instruction, case), (line, case)
