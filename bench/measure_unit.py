"""Measures the CPU time for each FP32 FMA of `pto-cosim unit run`, and of two C++ testbenches of one unit."""

import argparse
import json
import os
import resource
import shlex
import subprocess
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FUNCTION = "--op TFMA --type FP32 --rounding RNE"
# The optimizations with which pto-cosim builds a design.
VERILATOR_FLAGS = "--cc --exe --build --prefix Vdut --assert --no-timing -Wno-fatal -Wno-ENUMVALUE -O3"
MAKE_FLAGS = "OPT_FAST=-O2 OPT_GLOBAL=-O2"
# The number of transactions in one random test.
TEST_CASE_COUNT = 1 << 15


def run_shell(command: str) -> tuple[str, float]:
    """Returns the output of `command`, and the CPU seconds of all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def build_testbench(config: Path, adapter: Path, directory: Path) -> Path:
    design = tomllib.loads(config.read_text())["design"]
    command = [os.environ.get("VERILATOR", "verilator"), *VERILATOR_FLAGS.split(), "--Mdir", str(directory)]
    command += ["-F", str(config.parent / design["rtl"]), "--top-module", design["top"]]
    command += [f"-G{name}={value}" for name, value in design.get("parameters", {}).items()]
    command += ["-MAKEFLAGS", MAKE_FLAGS, str(ROOT / "bench/unit_testbench.cpp")]
    (directory / "unit_adapter.h").write_bytes(adapter.read_bytes())
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return directory / "Vdut"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of pto-cosim")
    parser.add_argument("--testfloat-gen", type=Path, help="Berkeley TestFloat's testfloat_gen")
    parser.add_argument("--config", type=Path, default=ROOT / "examples/unit/fma.toml")
    parser.add_argument("--adapter", type=Path, default=ROOT / "bench/fma_adapter.h")
    parser.add_argument("--tests", type=int, default=100, help="the number of random tests to time")
    parser.add_argument("--repeat", type=int, default=3, help="keep the least of this many times")
    options = parser.parse_args()
    binary, config = (shlex.quote(str(path.resolve())) for path in (options.binary, options.config))
    case_count = options.tests * TEST_CASE_COUNT

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        testbench = shlex.quote(str(build_testbench(options.config.resolve(), options.adapter, directory)))
        results = directory / "results"

        def time_unit_run(test_count: int) -> tuple[int, float]:
            arguments = f"{FUNCTION} --tests {test_count} --no-stalls --jobs 1 --no-waves --shrink-time 0"
            command = f"{binary} unit run --config {config} {arguments} --out {shlex.quote(str(results))}"
            seconds = run_shell(command)[1]
            return json.loads((results / "results.json").read_text())["elements"], seconds

        def time_pipe() -> float:
            # testfloat_gen takes no count below that of its whole first level.
            generator = f"{shlex.quote(str(options.testfloat_gen.resolve()))} f32_mulAdd"
            output, seconds = run_shell(f"{generator} | {testbench}")
            return seconds / int(output.split()[0])

        time_unit_run(0)
        bare_command = f"{binary} unit gen {FUNCTION} --cases 200000 | {testbench} {case_count}"
        bare = min(float(run_shell(bare_command)[0]) for _ in range(options.repeat)) / case_count
        start_count, start_seconds = min(time_unit_run(0) for _ in range(options.repeat))
        total_count, total_seconds = min(time_unit_run(options.tests) for _ in range(options.repeat))
        unit_run = (total_seconds - start_seconds) / (total_count - start_count)
        print(f"Bare unit: {bare * 1e9:.0f} ns")
        print(f"unit run: {unit_run * 1e9:.0f} ns, {bare / unit_run:.0%} of the bare rate")
        print(f"Start-up of unit run: {start_seconds:.2f} s")
        if options.testfloat_gen:
            pipe = time_pipe()
            print(f"testfloat_gen and a testbench: {pipe * 1e9:.0f} ns, {pipe / unit_run:.2f} times as long")


if __name__ == "__main__":
    main()
