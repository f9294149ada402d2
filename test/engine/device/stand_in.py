"""A GPU's programs compiled for the CPU, run through NVIDIA's bindings and a libcuda of our own."""

import ctypes
import hashlib
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from articulated_sim.engine.compiler import cache as disk
from articulated_sim.engine.compiler import cpu, ptx
from benchmarks.support.toolkit import toolkit_file

REGISTERS = {"tid": "thread_index", "ctaid": "block_index", "nctaid": "block_count"}


@cache
def install():
    """Load the stand-in as this process's driver, and return it."""
    with tempfile.TemporaryDirectory() as folder:
        source, path = Path(__file__).with_suffix(".c"), Path(folder, "libcuda.so.1")
        options = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-Wl,-Bsymbolic"]
        headers = toolkit_file("nvidia-cuda-runtime", "cuda.h").parent
        subprocess.run(["cc", *options, f"-I{headers}", source, "-o", path], check=True)
        library = ctypes.CDLL(str(path))
    for name in REGISTERS.values():
        cpu.define(name, ctypes.addressof(ctypes.c_int.in_dll(library, name)))
    ptx.assembly = image
    return library


def downloaded():
    """Return the bytes that have come to the host so far."""
    return ctypes.c_size_t.in_dll(install(), "downloaded").value


@cache
def image(name, text):
    symbol = f"launch_{hashlib.sha256(text.encode()).hexdigest()}"
    path = disk.path_of(f"{name}.stand-in", cpu.identity(), Path(__file__).read_text(), text)
    if not (entry := disk.read(path)):
        disk.write(path, entry := disk.Entry(cpu.object_code(_for_cpu(text, symbol)), []))
    cpu.load(entry.code)
    return str(cpu.address_of(symbol)).encode()


def _for_cpu(text, symbol):
    """Only the special registers and the way in differ."""
    text = re.sub(r"declare i32 @llvm.nvvm.*", "", text)
    read = r"call i32 @llvm.nvvm.read.ptx.sreg.(\w+).x\(\)"
    text = re.sub(read, lambda found: f"load i32, ptr @{REGISTERS[found[1]]}", text)
    kinds = re.findall(r"([a-z][^,]*?) %\w+", re.search(r'@"launched"\((.*)\)', text)[1])
    lines = [f"@{name} = external global i32" for name in REGISTERS.values()]
    lines.append(f"define void @{symbol}(ptr %all) {{")
    for k, kind in enumerate(kinds):
        lines.append(f"%s{k} = getelementptr ptr, ptr %all, i64 {k}\n%p{k} = load ptr, ptr %s{k}")
        lines.append(f"%v{k} = load {kind}, ptr %p{k}")
    given = ", ".join(f"{kind} %v{k}" for k, kind in enumerate(kinds))
    lines.append(f"call void @launched({given})\nret void\n}}")
    return "\n".join([text.replace("define ptx_kernel", "define internal"), *lines])
