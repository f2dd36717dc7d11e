"""Each vector ALU opcode in each form, on edge and random operands, against isa_reference.py."""

import collections
import itertools
import math
import random

import pytest

from isa_floats import F32, FORMATS
from isa_forms import forms
from isa_machine import DEFAULT_MODE, DX10_CLAMP, IEEE_MODE
from isa_reference import VECTOR
from isa_syntax import EXEC, Instruction, Operand, signed, width
from isa_wave import Wave, edges, sample


class Model:
    """One instruction, as the architecture manual describes it."""

    def __init__(self, line, mode):
        self.text, self.mode = Instruction(line), mode
        self.opcode = VECTOR[self.text.name]
        self.flags = self.opcode.flags
        operands = iter(self.text.operands)
        self.result = next(operands) if self.opcode.result != "-" else None
        self.mask_result = next(operands) if "carry" in self.flags or not self.result else None
        self.sources = [(next(operands), t) for t in self.opcode.sources]
        self.mask_source = next(operands, None)
        if "old" in self.flags:
            self.sources.append((self.result, self.opcode.result))

    def allows_denormals(self, kind, outputs):
        return self.mode >> (16 if kind is F32 else 18) + outputs & 1

    def flushed(self, kind, value, outputs):
        keep = self.allows_denormals(kind, outputs) and "flush" not in self.flags
        return value if keep else kind.flush(value)

    def patterns(self, wave, index):
        operand, t = self.sources[index]
        values = wave.read(operand, t)
        if index == 0 and self.text.dpp:
            active = set(wave.active)
            values = [values[lane] if lane in active else 0 for lane in self.text.dpp[1]]
        shift, bits = self.text.selection(f"src{index}")
        if bits < 32:
            values = [(value >> shift) % (1 << bits) for value in values]
            values = [signed(value, bits) for value in values] if operand.extend else values
        sign = 1 << width(t) - 1
        return [value % (sign if operand.absolute else 2 * sign) ^ sign * operand.negate
                for value in values]

    def values(self, patterns, t):
        if t in FORMATS and "patterns" not in self.flags:
            return [self.flushed(FORMATS[t], FORMATS[t].value(p), False) for p in patterns]
        return [signed(p, width(t)) for p in patterns] if t[0] == "i" else patterns

    def arguments(self, wave):
        types = [t for _, t in self.sources]
        patterns = [self.patterns(wave, i) for i in range(len(types))]
        columns = [self.values(column, t) for column, t in zip(patterns, types)]
        if self.mask_source:
            mask = wave.read(self.mask_source)[0]
            columns.append([mask >> lane & 1 for lane in range(64)])
        if "lane" in self.flags:
            columns.append(range(64))
        if "signals" in self.flags:
            columns.append([[self.mode & IEEE_MODE and FORMATS[types[0]].signals(p) for p in lane]
                            for lane in zip(*patterns)])
        return zip(*columns)

    def enabled(self, wave):
        lanes, text = wave.active, self.text
        if not text.dpp:
            return lanes
        return [lane for lane in lanes if (text.dpp[1][lane] in lanes or text.number("bound_ctrl"))
                and text.number("row_mask") >> lane // 16 & 1
                and text.number("bank_mask") >> lane % 16 // 4 & 1]

    def float_results(self, kind, values):
        values = [kind.round(value) for value in values]
        strict = self.mode & IEEE_MODE or self.allows_denormals(kind, True)
        if self.text.scale != 1 and not strict:
            values = [kind.round(value * self.text.scale if value else 0) for value in values]
        if "clamp" in self.text.modifiers:
            nan = 0 if self.mode & DX10_CLAMP else math.nan
            values = [nan if math.isnan(value) else min(max(0, value), 1) for value in values]
        return [None if math.isnan(value) else kind.pattern(self.flushed(kind, value, True))
                for value in values]

    def results(self, exact):
        """Bit patterns, with None for a NaN."""
        t = self.opcode.result
        if t in FORMATS:
            return self.float_results(FORMATS[t], exact)
        size = 1 << width(t)
        if "clamp" in self.text.modifiers:
            low = -size // 2 if t[0] == "i" else 0
            exact = [min(max(value, low), low + size - 1) for value in exact]
        return [value % size for value in exact]

    def placed(self, value, old):
        shift, bits = self.text.selection("dst")
        if bits == 32:
            return value
        unused, field = self.text.modifiers["dst_unused"], (1 << bits) - 1 << shift
        if unused == "UNUSED_SEXT":
            return signed(value, bits) << shift
        return value << shift & field | (old & ~field if unused == "UNUSED_PRESERVE" else 0)

    def apply(self, wave, actual):
        """Which NaN a result is depends on the host, so that is taken from the actual wave."""
        exact = [self.opcode.function(*arguments) for arguments in self.arguments(wave)]
        lanes = self.enabled(wave)
        if self.result:
            results = self.results(exact)
            old, got = wave.read(self.result), actual.read(self.result)
            for lane in lanes:
                if results[lane] is not None:
                    got[lane] = self.placed(results[lane], old[lane])
                elif self.text.selection("dst")[1] == 32:
                    assert math.isnan(FORMATS[self.opcode.result].value(got[lane]))
            wave.write(self.result, got, lanes)
        if self.mask_result:
            carry = width(self.opcode.result) if self.result else 0
            mask = sum((exact[lane] >> carry & 1) << lane for lane in lanes)
            wave.write(self.mask_result, [mask])
            if "cmpx" in self.text.name:
                wave.write(Operand("s", EXEC, 2), [mask])


@pytest.fixture(scope="module")
def forms_by_name():
    found = collections.defaultdict(dict)
    for line, code in forms("vector").items():
        found[Instruction(line).name][line] = code
    return found


@pytest.fixture(scope="module")
def pools():
    rng = random.Random(1)
    types = {t for opcode in VECTOR.values() for t in opcode.sources}
    return {t: [sample(t, rng) for _ in range(4000)] for t in sorted(types)}


def check(machine, pools, rng, line, code, mode, columns=()):
    model = Model(line, mode)
    wave = Wave.noise(rng, all_lanes=bool(columns) or rng.random() < 0.4)
    for (operand, t), column in itertools.zip_longest(model.sources, columns):
        if operand.kind == "v" or (operand.kind == "s" and operand.index < 32):
            wave.write(operand, column or rng.choices(pools[t], k=64))
    actual = wave.run(machine, code, mode)
    model.apply(wave, actual)
    assert not actual.differences(wave), f"{line}, in mode {mode:#x}"


@pytest.mark.parametrize("name", [name for name in VECTOR if "division" not in VECTOR[name].flags])
def test_opcode(machine, forms_by_name, pools, name):
    rng = random.Random(name)
    lines = forms_by_name[name]
    for line, code in lines.items():
        # Output scaling only works in some modes.
        mode = 0 if "mul:2" in line else rng.getrandbits(32) & DEFAULT_MODE
        check(machine, pools, rng, line, code, mode)

    pairs = list(itertools.product(*map(edges, VECTOR[name].sources[:2])))
    for start in range(0, 0 if "cmpx" in name else len(pairs), 64):
        columns = list(zip(*(pairs[start:] + pairs * 5)[:64]))
        check(machine, pools, rng, *next(iter(lines.items())), DEFAULT_MODE, columns)
