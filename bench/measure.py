"""Measures the figures of docs/performance.md, and prints them as Markdown. Run it through scripts/bench."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from cocotb_tools.runner import get_runner

ROOT = Path(__file__).resolve().parent.parent
ONE_CORE = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
SOFTMAX = str(ROOT / "bench/softmax.s")

# Each workload's stimulus options, and the random tests that take a few seconds.
WORKLOADS: dict[str, tuple[list[str], int]] = {
    "Default mix": ([], 600),
    "128 B tiles": (["--sizes", "128B"], 1500),
    "64 KiB tiles": (["--sizes", "64KB", "--blocks", "8"], 300),
    "Softmax": ([], 0),
}
CLASSES = {
    "Load, store, move": ("TSTORE,TMOV", "U32"),
    "Integer add, multiply, logic": ("TADD,TMUL,TXOR", "U32"),
    "FP32 add, multiply, FMA": ("TADD,TMUL,TFMA", "FP32"),
    "FP16 add, multiply, FMA": ("TADD,TMUL,TFMA", "FP16"),
    "FP32 divide and root": ("TDIV,TSQRT", "FP32"),
    "FP32 exp and log": ("TEXP,TLOG", "FP32"),
    "Convert": ("TCVT", "FP32,FP16,S8"),
    "Reduce": ("TROWSUM,TCOLMAX", "FP32"),
    "Sort": ("TSORT", "FP32,U32"),
}


@dataclass
class Benchmark:
    binary: str
    seed: int
    scratch: Path

    def run_cli(self, *args: str | Path, one_core: bool = False, **variables: str) -> tuple[float, str]:
        """Runs the tool, and returns its wall time and its output."""
        command = [*(ONE_CORE if one_core else []), self.binary, *map(str, args)]
        started = time.perf_counter()
        process = subprocess.run(
            command, cwd=self.scratch, env=os.environ | variables, text=True, capture_output=True
        )
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{process.stdout}{process.stderr}")
        return time.perf_counter() - started, process.stdout

    def get_random_options(self, tests: int, *options: str) -> list[str]:
        return ["--seed", str(self.seed), "--tests", str(tests), "--test", "random-*", *options]

    def time_lockstep(self, *args: str | Path, **variables: str) -> dict[str, float]:
        timing: dict[str, float] = json.loads(self.run_cli("bench", *args, one_core=True, **variables)[1])
        return timing

    def time_best_of_three(self, *args: str | Path, one_core: bool = False) -> float:
        return min(self.run_cli(*args, one_core=one_core)[0] for _ in range(3))


def print_table(heading: str, rows: Iterable[str]) -> None:
    print(f"\n| {heading} |\n|{'---|' * (heading.count('|') + 1)}")
    for row in rows:
        print(f"| {row} |", flush=True)


def measure_lockstep(benchmark: Benchmark) -> None:
    def measure_row(name: str, options: list[str], tests: int) -> str:
        selection = (
            benchmark.get_random_options(tests, *options)
            if tests
            else ["--seed", str(benchmark.seed), SOFTMAX]
        )
        timing = benchmark.time_lockstep(*selection)
        run_seconds = benchmark.time_best_of_three(
            "run" if tests else "replay", *selection, "--jobs", "1", one_core=True
        )
        bare, checked = (timing[side] + timing["power_up"] for side in ("bare", "lockstep"))
        rates = (
            f"{timing[unit] / seconds / 1e6:.2f}"
            for seconds in (bare, checked)
            for unit in ("cycles", "elements")
        )
        return f"{name} | {' | '.join(rates)} | {bare / checked:.0%} | {bare / run_seconds:.0%}"

    rates = "Bare, M cycles/s | Bare, M elements/s | Lockstep, M cycles/s | Lockstep, M elements/s"
    print_table(
        f"Workload | {rates} | Lockstep / bare | Whole run / bare",
        (measure_row(n, *w) for n, w in WORKLOADS.items()),
    )


def measure_scaling(benchmark: Benchmark) -> None:
    one_job, two_jobs = (
        benchmark.time_best_of_three("run", *benchmark.get_random_options(600), "--jobs", jobs)
        for jobs in "12"
    )
    adds = benchmark.get_random_options(
        60, "--ops", "TLOAD,TADD", "--types", "U32", "--fault-rate", "0", "--sizes", "4KB..64KB"
    )
    adds += ["--layouts", "ND", "--no-shared", "--no-stalls"]
    full, lean = (benchmark.time_lockstep(*adds, *more) for more in ([], ["-G", "FloatUnits=0"]))
    rate = f"{full['elements'] / full['bare'] / 1e6:.0f} M elements/s"
    rows = [
        f"`--jobs 2` against `--jobs 1` | {one_job / two_jobs:.2f}x",
        f"Integer TADD, against a build with no float units | {lean['bare'] / full['bare']:.0%} ({rate})",
    ]
    print_table("Measure | Ratio", rows)


def measure_operation_classes(benchmark: Benchmark) -> None:
    def measure_row(name: str, operations: str, types: str) -> str:
        options = ["--ops", f"TLOAD,{operations}", "--types", types, "--fault-rate", "0", "--sizes", "4KB"]
        timing = benchmark.time_lockstep(
            *benchmark.get_random_options(20, *options, "--layouts", "ND", "--no-shared"), "--repeat", "2"
        )
        bare, checked = (timing[side] + timing["power_up"] for side in ("bare", "lockstep"))
        return f"{name} | {timing['elements'] / checked / 1e6:.1f} | {bare / checked:.0%}"

    print_table(
        "Operations, with their loads | M elements/s checked | Lockstep / bare",
        (measure_row(n, *c) for n, c in CLASSES.items()),
    )


def measure_cocotb(benchmark: Benchmark) -> None:
    verilator = subprocess.check_output([ROOT / "scripts/recent-verilator"], text=True).strip()
    os.environ["PATH"] = f"{Path(verilator).parent}:{os.environ['PATH']}"
    # conda-forge's makefile names compilers of its own.
    os.environ["MAKEFLAGS"] = f"-j{os.cpu_count()} CXX=c++ LINK=c++ AR=ar OPT_FAST=-O2 OPT_GLOBAL=-O2"
    # cocotb would make every signal public, which slows the design. It needs only the ports.
    ports = benchmark.scratch / "ports.vlt"
    ports.write_text(
        "`verilator_config\n"
        + "".join(f'public_flat_rw -module "pto_core" -var "*_{end}"\n' for end in ("i", "ni", "o"))
    )
    flags = [
        "--no-public-flat-rw",
        "--assert",
        "-O3",
        "--unroll-count",
        "4",
        "-F",
        str(ROOT / "rtl/pto_core.f"),
    ]
    runner = get_runner("verilator")
    runner.build(
        sources=[ports],
        hdl_toplevel="pto_core",
        build_args=flags,
        build_dir=benchmark.scratch / "cocotb",
        log_file=benchmark.scratch / "build.log",
    )

    def measure_row(name: str, options: list[str], tests: int) -> str:
        vectors = benchmark.scratch / f"{name}.jsonl"
        selection = benchmark.get_random_options(tests // 30, *options) if tests else [SOFTMAX]
        timing = benchmark.time_lockstep(*selection, "--no-stalls", "--export", vectors, VERILATOR=verilator)
        variables = {"BENCH_VECTORS": str(vectors)}
        runner.test(
            "cocotb_bench",
            "pto_core",
            hdl_toplevel_lang="verilog",
            extra_env=variables,
            log_file=benchmark.scratch / "test.log",
        )
        if not vectors.with_suffix(".seconds").exists():
            raise SystemExit((benchmark.scratch / "test.log").read_text())
        cocotb_seconds, lockstep_seconds = (
            float(vectors.with_suffix(".seconds").read_text()),
            timing["lockstep"] + timing["power_up"],
        )
        millions = timing["elements"] / 1e6
        speedup = cocotb_seconds / lockstep_seconds
        return (
            f"{name} | {millions / cocotb_seconds:.3f} | {millions / lockstep_seconds:.2f} | {speedup:.0f}x"
        )

    print_table(
        "Workload | cocotb, M elements/s | Lockstep, M elements/s | Ratio",
        (measure_row(n, *w) for n, w in WORKLOADS.items()),
    )


def measure_softfloat(_: Benchmark) -> None:
    print(flush=True)
    crate = ["--profile", "reference", "--manifest-path", str(ROOT / "reference/Cargo.toml")]
    subprocess.run(["cargo", "run", "--quiet", *crate, "--bin", "softfloat-bench"], check=True)


def measure_file_commands(benchmark: Benchmark) -> None:
    defines = ["-DPTO_TOP=pto_core", "-DPTO_BEAT=32", "-DPTO_DECODED", "-DPTO_PEEK"]
    lists = ["-F", str(ROOT / "rtl/pto_core.f"), "-F", str(ROOT / "vectors/bench/pto_bench.f")]
    build = ["verilator", "--binary", "-j", "0", "--unroll-count", "4", "--top-module", "pto_bench"]
    subprocess.run([*build, *defines, *lists], cwd=benchmark.scratch, check=True, capture_output=True)

    def measure_row(tests: int) -> str:
        vector_directory, source = (
            benchmark.scratch / f"vectors-{tests}",
            benchmark.scratch / f"blocks-{tests}.s",
        )
        times = [
            benchmark.run_cli(
                "gen", "--seed", str(benchmark.seed), "--tests", str(tests), "--out", vector_directory
            )[0]
        ]
        times += [benchmark.run_cli("replay", vector_directory, *more)[0] for more in (["--model-only"], [])]
        logs = {file: file.with_suffix(".log") for file in vector_directory.glob("*.csv")}
        for file, log in logs.items():
            drive = [str(benchmark.scratch / "obj_dir/Vpto_bench"), f"+vectors={file}", f"+log={log}"]
            subprocess.run(drive, check=True, capture_output=True)
        times.append(benchmark.run_cli("check", vector_directory, *logs.values())[0])
        block = "BSTART.VEC TADD, FP16\nB.DIM a0, 0, ->lb0\nB.IOT t#1, mask=1111, last, ->t<1KB>\nBSTOP\n"
        source.write_text(block * 250 * tests)
        times.append(benchmark.run_cli("asm", source)[0])
        sizes = (sum(file.stat().st_size for file in kind) / 1e6 for kind in (logs.keys(), logs.values()))
        cells = [str(tests), *(f"{size:.1f}" for size in sizes), *(f"{seconds:.2f}" for seconds in times)]
        shutil.rmtree(vector_directory)
        return " | ".join(cells)

    commands = "`gen` | `replay --model-only` | `replay` | `check` | `asm`"
    print_table(f"Tests | Vectors, MB | Logs, MB | {commands}", map(measure_row, (1, 40, 400)))


def measure_builds(benchmark: Benchmark) -> None:
    rtl, small = benchmark.scratch / "rtl", ROOT / "tests/designs/program.s"
    shutil.copytree(ROOT / "rtl", rtl)

    def time_replay() -> float:
        return benchmark.run_cli(
            "replay", small, "--rtl", rtl, PTO_COSIM_CACHE=str(benchmark.scratch / "cache")
        )[0]

    first, warm = time_replay(), min(time_replay() for _ in range(3))
    edited = rtl / "arith/pto_divider.sv"
    # A new register changes the generated headers, so everything but the runtime is compiled again.
    counter = "logic [63:0] n_q; always @(posedge clk_i) begin n_q <= n_q + 1; assert (n_q != 7); end"
    edited.write_text(edited.read_text().replace("endmodule", f"{counter}\nendmodule"))
    rows = [
        f"First build | {first:.0f}",
        f"After an edit to one file | {time_replay():.0f}",
        f"One small vector, warm | {warm:.2f}",
    ]
    print_table("Wait | Seconds", rows)


SECTIONS: dict[str, Callable[[Benchmark], None]] = {
    "lockstep": measure_lockstep,
    "scaling": measure_scaling,
    "classes": measure_operation_classes,
    "cocotb": measure_cocotb,
    "softfloat": measure_softfloat,
    "files": measure_file_commands,
    "builds": measure_builds,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measures pto-cosim's speed.")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--binary", required=True, help="the pto-cosim to measure")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        for section in args.sections or SECTIONS:
            SECTIONS[section](Benchmark(os.path.abspath(args.binary), args.seed, Path(scratch)))


if __name__ == "__main__":
    main()
