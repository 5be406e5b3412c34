"""Checks the headers and the built library against Android's binary interface.

Usage: abi_test.py LIBRARY CASE COMPILER...

CASE is Headers, or Android, which needs the folder that NNSL_TEST_DATA names.
"""

import csv
import ctypes
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDES = [ROOT / "sl" / "include", ROOT / "hal" / "include"]
FACTS = Path(os.environ.get("NNSL_TEST_DATA", "missing")) / "abi"
LIBRARY, CASE, *COMPILER = sys.argv[1:]
SKIPPED = 77

Node = dict[str, list[str]]


def compile_errors(source: str, *flags: str) -> str:
    """What the compiler says against a source text, or nothing."""
    command = [*COMPILER, "-fsyntax-only", "-Wall", "-Wextra", "-Werror", *flags]
    command += [f"-I{folder}" for folder in INCLUDES]
    result = subprocess.run(
        [*command, "-"], input=source, text=True, capture_output=True, check=False
    )
    return result.stderr if result.returncode else ""


def failed_claims(claims: list[str], *flags: str) -> str:
    """The compiler's complaints about C constant expressions that should all be true."""
    lines = ["#include <android/NeuralNetworksSupportLibraryImpl.h>"]
    lines += [f'_Static_assert({claim}, "{claim}");' for claim in claims]
    return compile_errors("\n".join(lines), "-xc", "-std=c11", *flags)


def has_type(expression: str, type_name: str) -> str:
    return f"__builtin_types_compatible_p(__typeof__({expression}), {type_name})"


def read_table(name: str) -> list[dict[str, str]]:
    with (FACTS / name).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def signature(row: dict[str, str]) -> str:
    return f"{row['returns']}({row['parameters'] or 'void'})"


def exported_names() -> set[str]:
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


class Dump:
    """Android's dump of the interface: a graph of types, in protobuf's text format."""

    def __init__(self, path: Path) -> None:
        self.nodes: dict[str, Node] = {}
        for kind, body in re.findall(r"^(\w+) \{\n(.*?)^\}", path.read_text(), re.M | re.S):
            node: Node = {"node": [kind]}
            for key, value in re.findall(r'(\w+): "?([^"\n]*)', body):
                node.setdefault(key, []).append(value)
            self.nodes[node["id"][0]] = node

    def all(self, kind: str) -> list[Node]:
        return [node for node in self.nodes.values() if node["node"] == [kind]]

    def spell(self, node_id: str) -> str:
        """The type as C writes it."""
        node = self.nodes[node_id]
        match node["node"][0]:
            case "special":
                return "void"
            case "pointer_reference":
                return self.spell(node["pointee_type_id"][0]) + "*"
            case "qualified":
                return f"{self.spell(node['qualified_type_id'][0])} {node['qualifier'][0].lower()}"
            case "function":
                parameters = ", ".join(map(self.spell, node.get("parameter_id", [])))
                return f"{self.spell(node['return_type_id'][0])}({parameters or 'void'})"
            case _:
                return node["name"][0]


class Headers(unittest.TestCase):
    def test_each_compiles_alone_as_c11_and_as_cpp(self) -> None:
        for header in INCLUDES[0].rglob("*.h"):
            source = f"#include <{header.relative_to(INCLUDES[0])}>\nextern int something;"
            with self.subTest(header=header.name):
                self.assertEqual(compile_errors(source, "-xc++", "-std=c++17", "-pedantic"), "")
                if header.name != "client.h":
                    self.assertEqual(compile_errors(source, "-xc", "-std=c11", "-pedantic"), "")

    def test_library_exports_only_its_own_names(self) -> None:
        prefixes = ("ANeuralNetworks", "SL_", "AHardwareBuffer_", "nnsl_")
        self.assertEqual([name for name in exported_names() if not name.startswith(prefixes)], [])

    def test_loading_starts_no_thread_and_opens_no_plugin(self) -> None:
        ctypes.CDLL(LIBRARY).ANeuralNetworks_getSLDriverImpl()
        self.assertEqual(len(list(Path("/proc/self/task").iterdir())), 1)
        self.assertNotIn("reference.so", Path("/proc/self/maps").read_text())


class Android(unittest.TestCase):
    def test_exports(self) -> None:
        rows = read_table("exports.tsv")
        self.assertEqual(len(rows), 75)
        self.assertEqual(
            {name for name in exported_names() if name.startswith("ANeuralNetworks")},
            {row["name"] for row in rows} | {"ANeuralNetworks_getSLDriverImpl"},
        )
        self.assertEqual(failed_claims([has_type(row["name"], signature(row)) for row in rows]), "")

    def test_table(self) -> None:
        rows = read_table("sl-table.tsv")
        claims = [f"sizeof(NnApiSLDriverImplFL8) == 8 + {len(rows)} * sizeof(void*)"]
        library = ctypes.CDLL(LIBRARY)
        library.ANeuralNetworks_getSLDriverImpl.restype = ctypes.c_void_p
        slots = (ctypes.c_void_p * len(rows)).from_address(
            library.ANeuralNetworks_getSLDriverImpl() + 8
        )
        for row, address in zip(rows, slots, strict=True):
            table, name = f"NnApiSLDriverImplFL{row['feature_level']}", row["name"]
            claims.append(f"offsetof({table}, {name}) == 8 + {row['slot']} * sizeof(void*)")
            claims.append(has_type(f"*(({table}*)0)->{name}", signature(row)))
            self.assertEqual(address, ctypes.cast(library[name], ctypes.c_void_p).value, name)
        self.assertEqual(failed_claims(claims), "")

    def test_constants(self) -> None:
        claims = [f"{row['name']} == {row['value']}" for row in read_table("constants.tsv")]
        self.assertEqual(failed_claims(claims), "")

    def test_dump_of_api_29(self) -> None:
        dump = Dump(FACTS / "libneuralnetworks-api29-arm32.stg")
        symbols = {node["name"][0]: node["type_id"][0] for node in dump.all("elf_symbol")}
        self.assertEqual(len(symbols), 43)
        self.assertLessEqual(set(symbols), exported_names())
        claims = [has_type(name, dump.spell(type_id)) for name, type_id in symbols.items()]
        self.assertEqual(failed_claims(claims), "")

        layout = []
        for struct in (node for node in dump.all("struct_union") if "bytesize" in node):
            name = struct["name"][0]
            layout.append(f"sizeof({name}) == {struct['bytesize'][0]}")
            for member in (dump.nodes[member_id] for member_id in struct["member_id"]):
                field, bits = member["name"][0], member.get("offset", ["0"])[0]
                layout.append(f"8 * offsetof({name}, {field}) == {bits}")
                layout.append(has_type(f"(({name}*)0)->{field}", dump.spell(member["type_id"][0])))
        self.assertEqual(len(layout), 2 + 2 * len(dump.all("member")))
        if compile_errors("extern int something;", "-xc", "-m32"):
            self.skipTest("the compiler has no 32-bit target")
        self.assertEqual(failed_claims(layout, "-m32", "-ffreestanding"), "")


if __name__ == "__main__":
    if CASE == "Android" and not FACTS.is_dir():
        print(f"skipped: there is no {FACTS}")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], CASE])
