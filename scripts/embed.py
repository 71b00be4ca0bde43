"""Writes a file as a C array that ends in NUL.

queue.lua becomes `const char queue_lua[]`, and `queue_lua_size` is its length without the NUL.
"""

import re
import sys
from pathlib import Path


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    name = re.sub(r"\W", "_", source.name)
    data = source.read_bytes() + b"\0"
    rows = (
        "".join(f"'\\{byte:o}'," for byte in data[at:at + 16]) for at in range(0, len(data), 16)
    )
    target.write_text(f"#include <stddef.h>\nconst size_t {name}_size = {len(data) - 1};\n"
                      f"const char {name}[] = {{\n" + "\n".join(rows) + "\n};\n")


if __name__ == "__main__":
    main()
