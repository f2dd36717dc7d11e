"""Asks Perfetto's own trace processor about a trace, and just enough protobuf to do so."""

import io
import pathlib
import struct
import subprocess
from typing import IO, Any

from kfdt import read_varint, varint

HERE = pathlib.Path(__file__).parent
APPEND, FINALIZE, QUERY = range(1, 4)
NULL, INTEGER, REAL, TEXT = range(1, 5)

Message = dict[int, list[Any]]


def field(number: int, *values: int | bytes) -> bytes:
    """A number, or the bytes of a string or of a message's fields."""
    if isinstance(values[0], int):
        return varint(number << 3) + varint(values[0])
    body = b"".join(value for value in values if isinstance(value, bytes))
    return varint(number << 3 | 2) + varint(len(body)) + body


def read_field(stream: IO[bytes]) -> tuple[int, Any]:
    number, kind = divmod(read_varint(stream), 8)
    if kind == 0:
        return number, read_varint(stream)
    return number, stream.read(read_varint(stream) if kind == 2 else {1: 8, 5: 4}[kind])


def parse(data: bytes) -> Message:
    stream = io.BytesIO(data)
    message: Message = {}
    while stream.tell() < len(data):
        number, value = read_field(stream)
        message.setdefault(number, []).append(value)
    return message


def cells_of(batch: Message) -> list[Any]:
    kinds, integers, reals, texts = (b"".join(batch.get(number, [])) for number in (1, 2, 3, 5))
    integer_stream, real_stream = io.BytesIO(integers), io.BytesIO(reals)
    strings = iter(texts.split(b"\0"))
    readers: dict[int, Any] = {
        NULL: lambda: None,
        INTEGER: lambda: (read_varint(integer_stream) + 2**63) % 2**64 - 2**63,
        REAL: lambda: struct.unpack("<d", real_stream.read(8))[0],
        TEXT: lambda: next(strings).decode()}
    return [readers[kind]() for kind in kinds]


class TraceProcessor:
    def __init__(self, directory: pathlib.Path) -> None:
        subprocess.run([HERE / "fetch-trace-processor", directory], check=True)
        # Optimising the WebAssembly would take longer than the queries do.
        self.node = subprocess.Popen(
            ["node", "--liftoff-only", "--wasm-lazy-compilation", HERE / "trace_processor.js",
             directory], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self) -> None:
        self.node.communicate()

    def _receive(self) -> Message:
        assert self.node.stdout
        reply = parse(read_field(self.node.stdout)[1])
        assert 4 not in reply and 5 not in reply, reply
        return reply

    def _ask(self, method: int, arguments: bytes = b"") -> Message:
        assert self.node.stdin
        self.node.stdin.write(field(1, field(2, method), arguments))
        self.node.stdin.flush()
        return self._receive()

    def load(self, trace: bytes) -> None:
        """Takes the last trace's place. It must import with no error and no loss."""
        result = parse(self._ask(APPEND, field(101, trace))[201][0])
        assert 2 not in result, result[2]
        self._ask(FINALIZE)
        complaints = self.rows("""
            select name, value from stats where value and (severity != 'info' or
            name glob 'flow_*' or name in ('misplaced_end_event', 'tokenizer_skipped_packets'))""")
        assert not complaints, complaints

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        result = parse(self._ask(QUERY, field(103, field(1, sql.encode())))[203][0])
        width = len(result.get(1, []))
        cells = []
        while True:
            assert 2 not in result, result[2]
            batches = [parse(batch) for batch in result[3]]
            cells += [cell for batch in batches for cell in cells_of(batch)]
            if batches[-1].get(6) == [1]:
                return [tuple(cells[at:at + width]) for at in range(0, len(cells), width)]
            result = parse(self._receive()[203][0])

    def column(self, sql: str) -> list[Any]:
        return [value for (value,) in self.rows(sql)]
