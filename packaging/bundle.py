#!/usr/bin/env python3
"""Make an install self-contained and relocatable. Meson runs this as the last step of installing.

It copies each library that is not the system's to LIBDIR/nnsl/deps, has every binary look there by
a path relative to itself, and replaces the SDK's need of Abseil with a copy.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# A process holds one copy of each of these, which must be the one that the rest of it uses.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|mvec|pthread|rt|stdc\+\+))\.so.*")

# The conda packages whose code an install holds.
LICENSED_PACKAGES = (
    "cli11",
    "flatbuffers",
    "libabseil",
    "libhwy",
    "libjpeg-turbo",
    "libpng",
    "libprotobuf-static",
    "libvulkan-loader",
    "libzlib",
    "nlohmann_json",
    "onednn",
    "vulkan-memory-allocator",
    "xxhash",
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def installed_files() -> dict[Path, Path]:
    """Map each file that Meson has just installed to its copy."""
    files = json.loads(output_of(*shlex.split(os.environ["MESONINTROSPECT"]), "--installed"))
    prefix, staged = os.environ["MESON_INSTALL_PREFIX"], os.environ["MESON_INSTALL_DESTDIR_PREFIX"]
    copies = {Path(key): Path(staged, os.path.relpath(path, prefix)) for key, path in files.items()}
    return {source: copy for source, copy in copies.items() if source.is_file() and copy.is_file()}


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def needed_libraries(binary: Path) -> dict[str, Path]:
    """Map the name of each library that loading `binary` brings in to its file."""
    found = re.findall(r"(?m)^\s*(\S+) => (/.*) \(0x", output_of("ldd", binary))
    return {
        name: Path(file) for name, file in found if not SYSTEM_LIBRARY.fullmatch(Path(name).name)
    }


def set_run_path(binary: Path, folders: Iterable[Path]) -> None:
    entries = (Path("$ORIGIN", os.path.relpath(folder, binary.parent)) for folder in folders)
    output_of("patchelf", "--set-rpath", ":".join(map(str, entries)), binary)


def bundle_abseil(pc_file: Path, includedir: Path) -> dict[str, Path]:
    """Copy Abseil's headers, turn the file's need of it into flags, and return its libraries."""
    text = pc_file.read_text()
    packages = re.findall(r"absl_\w+", text)
    headers = Path(output_of("pkg-config", "--variable=includedir", packages[0]), "absl")
    shutil.copytree(headers, includedir / "nnsl/deps/absl", dirs_exist_ok=True)
    libdir = Path(output_of("pkg-config", "--variable=libdir", packages[0]))
    names = re.findall(r"-l(absl_\w+)", output_of("pkg-config", "--libs", *packages))
    files = (libdir / f"lib{name}.so" for name in names)
    libraries = {output_of("patchelf", "--print-soname", file): file for file in files}

    deps = "${libdir}/nnsl/deps"
    flags = " ".join([f"-L{deps}", f"-Wl,-rpath,{deps}", *(f"-l:{name}" for name in libraries)])
    text = re.sub(r",? *absl_\w+", "", text)
    text = re.sub(r"(?m)^Libs:.*", rf"\g<0> {flags}", text)
    text = re.sub(r"(?m)^Cflags:.*", r"\g<0> -I${includedir}/nnsl/deps", text)
    pc_file.write_text(text)
    return libraries


def copy_licences(folder: Path) -> None:
    """Copy the licence texts that conda keeps in its package cache."""
    toolchain = Path(output_of("pkg-config", "--variable=prefix", "absl_base"))
    for record in toolchain.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        licences = Path(package.get("extracted_package_dir", ""), "info/licenses")
        if package["name"] not in LICENSED_PACKAGES:
            continue
        if licences.is_dir():
            shutil.copytree(licences, folder / package["name"], dirs_exist_ok=True)
        else:
            print(f"warning: conda's cache has no licence of {package['name']}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--libdir", "--includedir", "--docdir"):
        parser.add_argument(option, required=True, help="relative to the prefix")
    parser.add_argument("opened", nargs="*", type=Path, help="a library that is opened by name")
    args = parser.parse_args()
    prefix = Path(os.environ["MESON_INSTALL_DESTDIR_PREFIX"])
    libdir = prefix / args.libdir
    deps = libdir / "nnsl/deps"

    binaries = {source: copy for source, copy in installed_files().items() if is_elf(source)}
    libraries = {file.name: file for file in args.opened}
    libraries |= bundle_abseil(libdir / "pkgconfig/nnsl-sdk.pc", prefix / args.includedir)
    for binary in [*binaries, *libraries.values()]:
        libraries |= needed_libraries(binary)

    own = {source.resolve() for source in binaries}
    deps.mkdir(parents=True, exist_ok=True)
    for name, file in libraries.items():
        if file.resolve() not in own:
            (deps / name).unlink(missing_ok=True)  # A running program may have it mapped.
            set_run_path(Path(shutil.copy(file, deps / name)), [deps])
    for copy in binaries.values():
        set_run_path(copy, [deps, libdir])
    copy_licences(prefix / args.docdir / "third_party")


if __name__ == "__main__":
    main()
