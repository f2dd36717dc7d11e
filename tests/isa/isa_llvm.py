"""LLVM's assembler, disassembler and compiler for gfx906."""

import dataclasses
import pathlib
import re
import struct
import subprocess
import tempfile
from collections.abc import Sequence

MC = ["llvm-mc-19", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx906"]


def assemble_each(lines: Sequence[str]) -> dict[str, bytes]:
    """The encodings of those lines that llvm-mc accepts."""
    done = subprocess.run([*MC, "-show-encoding"], input="\n".join(lines), text=True,
                          capture_output=True)
    rejected = {int(n) for n in re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.M)}
    accepted = [line for n, line in enumerate(lines, 1) if n not in rejected]
    encodings = re.findall(r"encoding: \[(.*)\]", done.stdout)
    return {line: bytes.fromhex(encoding.replace("0x", "").replace(",", ""))
            for line, encoding in zip(accepted, encodings, strict=True)}


def sections(elf: bytes) -> list[tuple[int, ...]]:
    """Each is name, type, flags, address, offset, size and link."""
    table, count = struct.unpack_from("<40xQ12xH", elf)
    return [struct.unpack_from("<2I4QI", elf, table + 64 * i) for i in range(count)]


def object_file(source: str) -> bytes:
    return subprocess.run([*MC, "-filetype=obj"], input=source.encode(), stdout=subprocess.PIPE,
                          check=True).stdout


def assemble(source: str) -> bytes:
    executable = 4
    elf = object_file(source)
    return b"".join(elf[offset:offset + size] for _, _, flags, _, offset, size, _ in sections(elf)
                    if flags & executable)


def disassemble(pairs: Sequence[bytes]) -> list[tuple[str, int]]:
    """The text and size of the instruction that each pair of words starts with."""
    nop = 0xBF800000
    source = "".join(".long %d, %d, %d\n" % (*struct.unpack("<2I", pair), nop) for pair in pairs)
    with tempfile.NamedTemporaryFile() as file:
        file.write(object_file(source))
        file.flush()
        listing = subprocess.check_output(["llvm-objdump-19", "-dz", file.name], text=True)
    lines = re.findall(r"^\t(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)", listing, re.M)
    found = {int(address, 16): (text, 4 * len(words.split())) for text, address, words in lines}
    return [found[12 * i] for i in range(len(pairs))]


@dataclasses.dataclass
class CodeObject:
    image: bytes
    symbols: dict[str, int]


def load(elf: bytes) -> CodeObject:
    symbol_table, no_bits, allocated = 2, 8, 2
    image, symbols = bytearray(), {}
    headers = sections(elf)
    for _, kind, flags, address, offset, size, link in headers:
        data = elf[offset:offset + size]
        if flags & allocated and kind != no_bits:
            image += bytes(address - len(image)) + data
        if kind == symbol_table:
            for name, value in struct.iter_unpack("<I4xQ8x", data):
                symbols[elf[headers[link][4] + name:].partition(b"\0")[0].decode()] = value
    return CodeObject(bytes(image), symbols)


def compile_opencl(source: pathlib.Path, options: Sequence[str]) -> CodeObject:
    with tempfile.TemporaryDirectory() as directory:
        output = pathlib.Path(directory, "kernels.co")
        subprocess.run(["clang-19", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib",
                        "-cl-std=CL2.0", "-Wall", "-Werror", *options, source, "-o", output],
                       check=True)
        return load(output.read_bytes())
