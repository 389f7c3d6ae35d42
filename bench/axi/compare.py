"""Compares the AXI slave and the AXI example with cocotbext-axi, and prints what was compared."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from cocotb_tools.runner import Runner, get_runner

ROOT = Path(__file__).resolve().parents[2]
DATA_BYTES = [1, 4, 8, 32, 128]
# The slave's seed, stall percentage, latency, and whether each READY waits for its VALID.
TIMINGS = [(1, 0, 0, 0), (2, 25, 8, 0), (3, 10, 2, 1), (4, 10, 2, 1), (5, 0, 4, 1)]


def run_test(runner: Runner, top: str, name: str, seed: int, variables: dict[str, str]) -> Counter[str]:
    """Runs the cocotb test `name`, and returns its counts. Exits with its log if it fails."""
    with tempfile.TemporaryDirectory() as scratch:
        counts, log = Path(scratch, "counts.json"), Path(scratch, "test.log")
        environment = {**variables, "AXI_COUNTS": str(counts)}
        runner.test(
            "cocotb_tests",
            top,
            hdl_toplevel_lang="verilog",
            test_filter=name,
            seed=seed,
            extra_env=environment,
            log_file=log,
        )
        if not counts.exists():
            raise SystemExit(log.read_text())
        return Counter(json.loads(counts.read_text()))


def compare_slave(binaries: Path, scratch: Path, transfer_count: int) -> Counter[str]:
    counts = Counter[str]()
    for data_bytes in DATA_BYTES:
        runner = get_runner("icarus")
        sources, parameters = [ROOT / "bench/axi/buses.sv"], {"DataBytes": data_bytes}
        runner.build(
            sources=sources, hdl_toplevel="buses", parameters=parameters, build_dir=scratch, always=True
        )
        for timing in TIMINGS:
            command = list(map(str, [binaries / "examples/axi_slave", data_bytes, *timing]))
            variables = {"AXI_SLAVE": json.dumps(command), "AXI_TRANSFERS": str(transfer_count)}
            counts += run_test(runner, "buses", "test_master", timing[0] + data_bytes, variables)
    return counts


def compare_core(binaries: Path, scratch: Path, test_count: int) -> Counter[str]:
    example, config, vectors = ROOT / "examples/axi", scratch / "core.toml", scratch / "tests.jsonl"
    text = (example / "axi_core.toml").read_text()
    text = text.replace('"axi_core.f"', json.dumps(str(example / "axi_core.f"))).replace('"tests/"', "")
    config.write_text(text + "max_bytes = 512\nresets_in_flight = false\n")
    selection = ["--tests", str(test_count), "--test", "random-*", "--repeat", "1", "--export", str(vectors)]
    subprocess.run(
        [binaries / "pto-cosim", "bench", "--config", config, *selection],
        check=True,
        stdout=subprocess.DEVNULL,
    )

    verilator = subprocess.check_output([ROOT / "scripts/recent-verilator"], text=True).strip()
    os.environ["PATH"] = f"{Path(verilator).parent}:{os.environ['PATH']}"
    # conda-forge's makefile names compilers of its own.
    os.environ["MAKEFLAGS"] = "CXX=c++ LINK=c++ AR=ar"
    ports = scratch / "ports.vlt"
    ports.write_text('`verilator_config\npublic_flat_rw -module "axi_core" -var "*"\n')
    runner, flags = get_runner("verilator"), ["--no-public-flat-rw", "-F", str(example / "axi_core.f")]
    runner.build(
        sources=[ports],
        hdl_toplevel="axi_core",
        build_args=flags,
        build_dir=scratch / "core",
        log_file=scratch / "build.log",
    )
    return run_test(runner, "axi_core", "test_core", 1, {"AXI_VECTORS": str(vectors)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the directory with pto-cosim and examples/axi_slave")
    parser.add_argument("--transfers", type=int, default=12, help="for each worker, bus width and timing")
    parser.add_argument("--tests", type=int, default=12, help="the number of random tests on the example")
    arguments = parser.parse_args()
    binaries = arguments.binaries.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.transfers:
            counts = compare_slave(binaries, Path(scratch), arguments.transfers)
            print("AxiMaster on our slave and on AxiRam:", dict(sorted(counts.items())))
        if arguments.tests:
            print("The example on AxiSlave:", dict(compare_core(binaries, Path(scratch), arguments.tests)))


if __name__ == "__main__":
    main()
