"""
`scripted_driver.py SCRIPT COMMAND...` does in the kernel what tests/abi's stand-in does in the
process: it serves both devices through FUSE, and answers each ioctl as the sender's script says.
The command gets the rest of the script as its input. Run it in a mount namespace of its own.
"""

import ctypes
import errno
import os
import pathlib
import re
import stat
import struct
import subprocess
import sys
import threading

GETATTR, OPEN, INIT, IOCTL = 3, 14, 26, 39
REQUEST = struct.Struct("IIQQIIII")
ANSWER = re.compile(r"^((?:kfd|drm) .*\n)((?:put .*\n)*)return\n", re.M)

script = pathlib.Path(sys.argv[1]).read_text()
answers = ANSWER.finditer(script)


def answer_ioctl(tid: int, body: bytes) -> tuple[int, bytes]:
    _, _, _, pointer, _, size = struct.unpack_from("QIIQII", body)
    call, writes = next(answers).groups()
    with open(f"/proc/{tid}/mem", "r+b", buffering=0) as memory:
        for _, address, data in map(str.split, writes.splitlines()):
            os.pwrite(memory.fileno(), bytes.fromhex(data), int(address))
        return int(call.split()[3]), bytes(16) + os.pread(memory.fileno(), size, pointer)


def serve(channel: int) -> None:
    fixed = {INIT: struct.pack("II56x", 7, 31), OPEN: bytes(16),
             GETATTR: struct.pack("16xQ52xII20x", 1, stat.S_IFREG | 0o666, 1)}
    while request := os.read(channel, 1 << 20):
        _, operation, unique, _, _, _, tid, _ = REQUEST.unpack_from(request)
        if operation == IOCTL:
            error, reply = answer_ioctl(tid, request[REQUEST.size:])
        else:
            error, reply = 0 if operation in fixed else errno.ENOSYS, fixed.get(operation, b"")
        reply = b"" if error else reply
        os.write(channel, struct.pack("IiQ", 16 + len(reply), -error, unique) + reply)


def mount(kind: str, path: str, options: str = "") -> None:
    assert ctypes.CDLL(None).mount(b"none", path.encode(), kind.encode(), 0, options.encode()) == 0


channels = {path: os.open("/dev/fuse", os.O_RDWR) for path in ["/dev/kfd", "/dev/dri/renderD128"]}
mount("tmpfs", "/dev")
os.mkdir("/dev/dri")
for path, channel in channels.items():
    pathlib.Path(path).touch()
    mount("fuse", path, f"fd={channel},rootmode={stat.S_IFREG:o},user_id=0,group_id=0")
    threading.Thread(target=serve, args=[channel], daemon=True).start()
sys.exit(subprocess.run(sys.argv[2:], input=ANSWER.sub(r"\1", script), text=True).returncode)
