"""Compares the AXI slave and the AXI example with cocotbext-axi. compare.py runs these tests."""

import json
import logging
import os
import random
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import AxiBurstType, AxiBus, AxiMaster, AxiRam, AxiResp, AxiSlave  # type: ignore

PAGE_BYTES = 4096
MAPPED_BYTES = 1 << 16
WORKER_COUNT = 4
ADDRESS_SIGNALS = ["valid", "id", "addr", "len", "size", "burst", "lock", "cache"]
# The fields of the lines that slave.rs reads and writes. The bytes of the data bus follow.
MASTER_SIGNALS = [channel + name for channel in ("aw", "ar") for name in ADDRESS_SIGNALS]
MASTER_SIGNALS += ["bready", "rready", "wvalid", "wstrb", "wlast"]
SLAVE_SIGNALS = ["awready", "wready", "arready", "bvalid", "bid", "bresp", "rvalid", "rid", "rresp", "rlast"]

Handle = Any
for top_name in "buses", "axi_core":
    logging.getLogger(f"cocotb.{top_name}").setLevel(logging.ERROR)


def generate_pauses(rng: random.Random) -> Iterator[bool]:
    probability = rng.choice([0, 0.2, 0.5])
    while True:
        yield rng.random() < probability


def add_pauses(model: Handle, rng: random.Random) -> None:
    """Stalls each channel of `model` at random."""
    writes, reads = model.write_if, model.read_if
    for channel in writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel:
        channel.set_pause_generator(generate_pauses(rng))


def write_counts(counts: Counter[str]) -> None:
    Path(os.environ["AXI_COUNTS"]).write_text(json.dumps(counts))


async def serve_slave(dut: Handle, data_bytes: int, counts: Counter[str]) -> None:
    """Connects the bus `ours` to slave.rs."""
    command = json.loads(os.environ["AXI_SLAVE"])
    inputs = [getattr(dut, f"ours_{name}") for name in [*MASTER_SIGNALS, "wdata"]]
    outputs = [getattr(dut, f"ours_{name}") for name in [*SLAVE_SIGNALS, "rdata"]]
    values = [0] * len(SLAVE_SIGNALS)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as slave:
        assert slave.stdin and slave.stdout
        while True:
            read_data = int.from_bytes(bytes(values[len(SLAVE_SIGNALS) :]), "little")
            for signal, value in zip(outputs, [*values[: len(SLAVE_SIGNALS)], read_data], strict=True):
                signal.value = value
            await RisingEdge(dut.clk)
            *fields, data = (int(signal.value.resolve("zeros")) for signal in inputs)
            print(*fields, *data.to_bytes(data_bytes, "little"), file=slave.stdin, flush=True)
            values = list(map(int, slave.stdout.readline().split()))
            assert values, "the slave reported a protocol violation"
            counts["cycles"] += 1


def choose_transfer(rng: random.Random, data_bytes: int) -> tuple[int, int, dict[str, int]]:
    """Returns an offset within two pages, a length, and the burst options.

    AxiMaster advances its byte lanes as in an INCR burst, so FIXED bursts are as wide as the bus, and WRAP
    bursts cover it.
    """
    burst = rng.choice([AxiBurstType.INCR, AxiBurstType.INCR, AxiBurstType.FIXED, AxiBurstType.WRAP])
    size = rng.randrange(data_bytes.bit_length())
    if burst == AxiBurstType.INCR:
        length = rng.randint(1, min(rng.choice([4, 40, 40, 300]) << size, PAGE_BYTES))
        return PAGE_BYTES - rng.randint(0, length + 64) % PAGE_BYTES, length, {"burst": burst, "size": size}
    beat_count = rng.randint(1, 16) if burst == AxiBurstType.FIXED else rng.choice([2, 4, 8, 16])
    if burst == AxiBurstType.FIXED or beat_count << size < data_bytes:
        size = data_bytes.bit_length() - 1
    return PAGE_BYTES + (rng.randrange(16) << size), beat_count << size, {"burst": burst, "size": size}


@cocotb.test()
async def test_master(dut: Handle) -> None:
    """Sends the same transfers to our slave and to AxiRam, and compares every read."""
    rng, counts, data_bytes = random.Random(cocotb.RANDOM_SEED), Counter[str](), len(dut.ours_wstrb)
    Clock(dut.clk, 2).start(start_high=False)
    masters = [AxiMaster(AxiBus.from_prefix(dut, name), dut.clk) for name in ("ours", "theirs")]
    AxiRam(AxiBus.from_prefix(dut, "theirs"), dut.clk, size=MAPPED_BYTES)
    add_pauses(masters[0], rng)
    cocotb.start_soon(serve_slave(dut, data_bytes, counts))

    async def run_worker(base: int) -> None:
        for _ in range(int(os.environ["AXI_TRANSFERS"])):
            offset, length, options = choose_transfer(rng, data_bytes)
            data = rng.randbytes(length)
            if rng.random() < 0.1:
                write = await masters[0].write(MAPPED_BYTES + offset, data, **options)
                read = await masters[0].read(MAPPED_BYTES + offset, length, **options)
                assert write.resp == read.resp == AxiResp.DECERR
                counts["error responses"] += 2
            elif rng.random() < 0.5:
                for master in masters:
                    assert (await master.write(base + offset, data, **options)).resp == AxiResp.OKAY
                counts[f"{AxiBurstType(options['burst']).name} writes"] += 1
            else:
                ours, theirs = [await master.read(base + offset, length, **options) for master in masters]
                assert (ours.resp, ours.data) == (theirs.resp, theirs.data)
                counts[f"{AxiBurstType(options['burst']).name} reads"] += 1
                counts["nonzero bytes read"] += length - ours.data.count(0)

    for worker in [cocotb.start_soon(run_worker(2 * PAGE_BYTES * index)) for index in range(WORKER_COUNT)]:
        await with_timeout(worker, 1_000_000)
    write_counts(counts)


class Target:
    """The memory behind AxiSlave, which answers SLVERR if a method raises. Writes wait for their commit."""

    def __init__(self) -> None:
        self.contents: dict[int, int] = {}
        self.written: dict[int, int] = {}
        self.ranges: list[list[int]] = []

    def check_permission(self, address: int, is_write: bool) -> None:
        ranges = (entry for entry in reversed(self.ranges) if 0 <= address - entry[0] < entry[1])
        if not next(ranges, [0] * 4)[2 + is_write]:
            raise PermissionError(hex(address))

    async def read(self, address: int, length: int) -> bytes:
        self.check_permission(address, is_write=False)
        return bytes(self.contents.get(address + offset, 0) for offset in range(length))

    async def write(self, address: int, data: bytes) -> None:
        self.check_permission(address, is_write=True)
        self.written.update(enumerate(data, address))


async def run_command(dut: Handle, step: dict[str, Any], target: Target, counts: Counter[str]) -> None:
    """Runs one command, and compares its outcome and its stores with the model's."""
    dut.issue_kind.value, dut.issue_arg.value, dut.issue_data.value = step["command"]
    dut.issue_valid.value = 1
    await RisingEdge(dut.aclk)
    dut.issue_valid.value = 0
    await with_timeout(RisingEdge(dut.done_valid), 1_000_000)
    await RisingEdge(dut.aclk)
    assert dut.done_status.value == step["outcome"]
    # The last store of each PE to each address. Any PE may win a race.
    stores: dict[int, dict[int, int]] = {}
    for pe, base, _, data in step["stores"]:
        for address, byte in enumerate(data, base):
            stores.setdefault(address, {})[pe] = target.contents[address] = byte
    if step["outcome"] not in (5, 6):
        assert target.written.keys() == stores.keys()
        assert all(byte in stores[address].values() for address, byte in target.written.items())
    target.written.clear()
    counts.update({"commands": 1, "DataPage faults": step["outcome"] == 6, "stored bytes": len(stores)})


@cocotb.test()
async def test_core(dut: Handle) -> None:
    """Runs the example core against AxiSlave, with tests that `pto-cosim bench --export` wrote."""
    counts, target = Counter[str](), Target()
    dut.issue_valid.value, dut.done_ready.value, dut.enable.value, dut.areset.value = 0, 1, 1, 1
    Clock(dut.aclk, 2).start(start_high=False)
    slave = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), dut.aclk, dut.areset, target=target)
    add_pauses(slave, random.Random(cocotb.RANDOM_SEED))
    for line in Path(os.environ["AXI_VECTORS"]).read_text().splitlines():
        target.contents, target.ranges = {}, []
        steps: list[dict[str, Any]] = [{"reset": True}, *json.loads(line)]
        for step in steps:
            if "command" in step:
                await run_command(dut, step, target, counts)
            elif "map" in step:
                target.ranges.append(step["map"])
            elif "mem" in step:
                target.contents.update(enumerate(step["mem"][1], step["mem"][0]))
            else:
                dut.areset.value = 1
                await ClockCycles(dut.aclk, 4)
                dut.areset.value = 0
    write_counts(counts)
