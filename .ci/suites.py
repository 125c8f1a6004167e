#!/usr/bin/env python3
"""Runs the outside suites, and fails on any test that fails and is not listed in known-failures/."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARED = Path(os.environ.get("GLISA_SHARED", HERE.parent.parent / "shared")).resolve()
SHADER_SUFFIXES = {".shader_test", ".vert", ".tesc", ".tese", ".geom", ".frag", ".comp"}
# A compiler fault is never an acceptable way to refuse a shader.
INTERNAL_ERROR = "internal compiler error"
# What Intel's assembler calls each target.
PLATFORMS = {"tgl": "12p1", "dg2": "12p71", "bmg": "2"}

# For each test that ran, why it failed, or None.
Results = dict[str, str | None]


@dataclass
class Suites:
    glisa: Path
    target: str
    every: int

    def command(self, *words: str | Path, folder: Path, files: Iterable[str] = ()) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile("w") as listing:
            listing.write("".join(f'"{name}"\n' for name in files))
            listing.flush()
            return subprocess.run([self.glisa, *words, "--target", self.target, f"@{listing.name}"], cwd=folder,
                                  capture_output=True, text=True, errors="replace", timeout=1800)

    def simulate(self, folder: Path, names: list[str]) -> Results:
        results: Results = dict.fromkeys(names, "no verdict")
        for line in self.command("run", folder=folder, files=names).stdout.splitlines():
            verdict, name, why = re.fullmatch(r"(\w+) (.*?\.shader_test)(?:: (.*))?", line).groups()
            results[name] = None if verdict == "pass" else f"{verdict}: {why}"
        return results

    def render(self) -> Results:
        return self.simulate(SHARED / "render", self.shaders(SHARED / "render"))

    def cases(self) -> Results:
        return self.simulate(SHARED / "cases", self.shaders(SHARED / "cases"))

    def run_listed(self, name: str) -> Results:
        return self.simulate(piglit(), self.listed(name))

    def verdicts(self) -> Results:
        """The front end accepts and refuses what piglit says it must."""
        folder = piglit()

        def judge(name: str) -> str | None:
            text = (folder / name).read_text(errors="replace")
            config = dict(re.findall(r"(expect_result|glsl_version|check_link):\s*(\S+)", text))
            words = [self.glisa, "check", "-pedantic", "--target-env=opengl", name]
            words += ["--link"] * (config.get("check_link") == "true")
            words += ["--default-version=100"] * (config.get("glsl_version") == "1.00")
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace", timeout=60)
            expected = 0 if config["expect_result"] == "pass" else 1
            if done.returncode == expected and INTERNAL_ERROR not in done.stderr:
                return None
            return next((line for line in done.stderr.splitlines() if "error" in line), f"exit {done.returncode}")

        return in_parallel(judge, self.listed("compile"))

    def corpus(self) -> Results:
        """Each shader compiles, and its kernels keep the hardware's rules."""
        with tempfile.TemporaryDirectory() as kept:
            results, kernels = self.compile_corpus(kept)
            owners = {file: name for name, files in kernels.items() for file in files}
            done = self.command("validate", folder=SHARED, files=owners)
            faults = re.findall(r"^error: (.*?\.bin): (.*)", done.stderr, re.MULTILINE)
            if done.returncode and not faults:
                sys.exit(f"glisa validate exited with {done.returncode}: {done.stderr}")
            return results | {owners[file]: why for file, why in faults}

    def iga(self) -> Results:
        """Intel's assembler turns each kernel into text and back into the same bytes, with no warning."""
        sys.path.insert(0, str(SHARED / "peers"))
        import root

        def iga64(*words: str) -> str:
            done = subprocess.run(root.command(["iga64", f"-p={PLATFORMS[self.target]}", *words]),
                                  env=root.environment(), capture_output=True, text=True)
            return (done.stderr + done.stdout).strip() or (f"exit {done.returncode}" if done.returncode else "")

        def round_trip(name: str) -> str | None:
            for file in kernels[name]:
                complaint = (iga64("-d", "-Xprint-hex-floats", file, "-o", f"{file}.s")
                             or iga64("-a", "-Wall", f"{file}.s", "-o", f"{file}.again"))
                if complaint or Path(file).read_bytes() != Path(f"{file}.again").read_bytes():
                    return f"{Path(file).name}: {' '.join(complaint.split())[:200] or 'the bytes differ'}"
            return None

        with tempfile.TemporaryDirectory() as kept:
            _, kernels = self.compile_corpus(kept)
            return in_parallel(round_trip, list(kernels))

    def compile_corpus(self, kept: str) -> tuple[Results, dict[str, list[str]]]:
        names = self.shaders(SHARED / "corpus")
        done = self.command("stats", "--json", "-w", "--keep", kept, folder=SHARED / "corpus", files=names)
        records = {record["sources"][0]: record for record in map(json.loads, done.stdout.splitlines())}
        results = dict.fromkeys(names, "no verdict") | {name: record.get("error") for name, record in records.items()}
        return results, {name: [kernel["file"] for kernel in record["kernels"]]
                         for name, record in records.items() if "kernels" in record}

    def shaders(self, folder: Path) -> list[str]:
        names = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.suffix in SHADER_SUFFIXES)
        return sorted(names)[::self.every]

    def listed(self, name: str) -> list[str]:
        return (SHARED / f"piglit/{name}.txt").read_text().splitlines()[::self.every]


SUITES: dict[str, Callable[[Suites], Results]] = {
    "cases": Suites.cases, "render": Suites.render, "corpus": Suites.corpus, "iga": Suites.iga,
    "compile": Suites.verdicts,
    **{name: partial(Suites.run_listed, name=name) for name in ("run-core", "run-all-stages", "run-64-bit")},
}


def piglit() -> Path:
    return Path(subprocess.check_output([SHARED / "peers/peer", "path", "piglit"], text=True).strip())


def in_parallel(judge: Callable[[str], str | None], names: list[str]) -> Results:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(names, pool.map(judge, names)))


def main() -> int:
    sys.dont_write_bytecode = True
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default, all")
    parser.add_argument("--glisa", type=Path, default=HERE.parent / "target/release/glisa")
    parser.add_argument("--target", choices=PLATFORMS, default="tgl")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run every Nth test")
    parser.add_argument("--update", action="store_true", help="rewrite the lists for the tests that ran")
    parser.add_argument("--verbose", action="store_true", help="say why the known failures fail, too")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    regressed = False
    for suite in args.suites or SUITES:
        start = time.monotonic()
        results = SUITES[suite](Suites(args.glisa.resolve(), args.target, args.every))
        listing = HERE / f"known-failures/{suite}.txt"
        # A line that starts with a target holds only for that one.
        lines, prefix = set(listing.read_text().splitlines()), "" if args.target == "tgl" else f"{args.target} "
        known = {line.removeprefix(prefix) for line in lines}
        failed = {name for name, why in results.items() if why is not None}
        fixed = known & (results.keys() - failed)
        for name in sorted(failed if args.verbose else failed - known):
            print(f"{'known' if name in known else 'FAIL'} {suite} {name}: {results[name]}")
        print(f"{args.target} {suite}: {len(results) - len(failed)} of {len(results)} pass, "
              f"{len(failed - known)} newly fail, {len(fixed)} newly pass ({time.monotonic() - start:.0f} s)", flush=True)
        if args.update:
            lines = lines - {prefix + name for name in fixed} | {prefix + name for name in failed - known}
            listing.write_text("".join(f"{line}\n" for line in sorted(lines)))
        regressed |= not results or (bool(failed - known) and not args.update)
    return int(regressed)


if __name__ == "__main__":
    sys.exit(main())
