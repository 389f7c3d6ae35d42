"""A cocotb testbench for the bundled DUT, which is the benchmark's baseline.

It is optimized for speed: expectations are precomputed, one coroutine wakes once a cycle, payloads are read
only while they are valid, and nothing stalls. It checks outcomes, flags, tiles and stores, which is less
than lockstep does.
"""

import json
import os
import time
from collections import deque
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

BEAT = 32
BEAT_BITS = (1 << 8 * BEAT) - 1
FULL_MASK = (1 << BEAT) - 1
FULL_STROBE = (1 << 2 * BEAT) - 1
ADDRESSES = 1 << 64

Step = dict[str, Any]


def extract_field(vector: int, index: int, bits: int) -> int:
    return vector >> index * bits & (1 << bits) - 1


def expand_mask(mask: int, bits: int) -> int:
    """Returns `mask` with each bit repeated `bits` times."""
    return sum((1 << bits) - 1 << index * bits for index in range(mask.bit_length()) if mask >> index & 1)


class Memory:
    """A sparse memory of beats. A later entry of `ranges` overrides an earlier entry."""

    def __init__(self) -> None:
        self.beats: dict[int, int] = {}
        self.ranges: list[tuple[int, int, bool, bool]] = []

    def write_masked(self, address: int, data: int, mask: int) -> None:
        self.beats[address] = self.beats.get(address, 0) & ~mask | data & mask

    def write_bytes(self, address: int, data: bytes) -> None:
        misalignment = address % BEAT
        padded, mask = bytes(misalignment) + data, bytes(misalignment) + b"\xff" * len(data)
        for start in range(0, len(padded), BEAT):
            beat, bits = (int.from_bytes(part[start : start + BEAT], "little") for part in (padded, mask))
            self.write_masked((address - misalignment + start) % ADDRESSES, beat, bits)

    def count_permitted_bytes(self, address: int, length: int, write: bool) -> int:
        permitted_count = 0
        while permitted_count < length:
            run_length = length - permitted_count
            for base, size, readable, writable in reversed(self.ranges):
                offset = (address + permitted_count - base) % ADDRESSES
                if offset < size:
                    if not (writable if write else readable):
                        return permitted_count
                    permitted_count += min(run_length, size - offset)
                    break
                run_length = min(run_length, ADDRESSES - offset)
            else:
                return permitted_count
        return permitted_count


class Testbench:
    def __init__(self, dut: Any) -> None:  # noqa: ANN401 - cocotb finds the ports at run time.
        self.dut = dut
        self.edge = RisingEdge(dut.clk_i)
        self.memory = Memory()
        self.tiles: dict[tuple[int, int], dict[int, int]] = {}
        self.stores: dict[tuple[int, int], int] = {}
        self.responding = 0

    async def apply_reset(self) -> None:
        self.dut.rst_ni.value = 0
        await ClockCycles(self.dut.clk_i, 4)
        self.dut.rst_ni.value = 1

    async def run_test(self, steps: list[Step]) -> None:
        self.memory = Memory()
        await self.apply_reset()
        commands: deque[Step] = deque()
        for step in steps:
            if "command" in step:
                commands.append(step)
                continue
            await self.send_commands(commands)
            if "map" in step:
                self.memory.ranges.append(tuple(step["map"]))
            elif "mem" in step:
                self.memory.write_bytes(*step["mem"])
            else:
                await self.apply_reset()
        await self.send_commands(commands)

    async def send_commands(self, commands: deque[Step]) -> None:
        dut, is_driven = self.dut, False
        pending_commands: deque[Step] = deque()
        while commands or pending_commands:
            if not is_driven and commands:
                dut.cmd_kind_i.value, dut.cmd_arg_i.value, dut.cmd_data_i.value = commands[0]["command"]
                dut.cmd_valid_i.value = is_driven = True
            await self.edge
            if is_driven and dut.cmd_ready_o.value:
                pending_commands.append(commands.popleft())
                dut.cmd_valid_i.value = is_driven = False
            if write_valid := dut.tw_valid_o.value.to_unsigned():
                self.sample_tile_writes(write_valid, bool(pending_commands[0].get("shared")))
            if (requests := dut.mem_req_valid_o.value.to_unsigned()) or self.responding:
                self.serve_requests(requests)
            if dut.ret_valid_o.value:
                self.check_retirement(pending_commands.popleft())

    def sample_tile_writes(self, write_valid: int, shared: bool) -> None:
        ports = self.dut.tw_dest_o, self.dut.tw_offset_o, self.dut.tw_mask_o, self.dut.tw_data_o
        dests, offsets, masks, data = (port.value.to_unsigned() for port in ports)
        for pe in range(4):
            if write_valid >> pe & 1:
                beats = self.tiles.setdefault((dests >> pe & 1, 0 if shared else pe), {})
                offset, mask = extract_field(offsets, pe, 18), extract_field(masks, pe, BEAT)
                bits = BEAT_BITS if mask == FULL_MASK else expand_mask(mask, 8)
                beats[offset] = beats.get(offset, 0) & ~bits | data >> 8 * BEAT * pe & bits

    def serve_requests(self, requests: int) -> None:
        dut, valid, responses, payload = self.dut, 0, 0, None
        ops, addresses = dut.mem_req_op_o.value.to_unsigned(), dut.mem_req_addr_o.value.to_unsigned()
        for pe in range(4):
            if not requests >> pe & 1:
                continue
            op, address = extract_field(ops, pe, 2), extract_field(addresses, pe, 64)
            if op == 1:
                ports = dut.mem_req_strb_o, dut.mem_req_data_o
                payload = payload or [port.value.to_unsigned() for port in ports]
                strobe, data = (
                    extract_field(payload[0], pe, 2 * BEAT),
                    extract_field(payload[1], pe, 8 * BEAT),
                )
                bits = BEAT_BITS if strobe == FULL_STROBE else expand_mask(strobe, 4)
                self.stores[pe, address] = self.stores.get((pe, address), 0) & ~bits | data & bits
                continue
            if op == 0:
                response = self.memory.beats.get(address, 0)
            else:
                length = extract_field(dut.mem_req_len_o.value.to_unsigned(), pe, 20)
                response = self.memory.count_permitted_bytes(address, length, op == 3)
            valid, responses = valid | 1 << pe, responses | response << 8 * BEAT * pe
        if valid:
            dut.mem_rsp_data_i.value = responses
        if valid != self.responding:
            dut.mem_rsp_valid_i.value = self.responding = valid

    def check_retirement(self, step: Step) -> None:
        assert self.dut.ret_outcome_o.value == step["outcome"]
        assert self.dut.ret_flags_o.value == step["flags"]
        for dest, pe, beats in step["tiles"]:
            written = self.tiles.get((dest, pe), {})
            assert all(written.get(offset, ~data) & mask == data for offset, data, mask in beats)
        assert self.stores == {(pe, address): data for pe, address, data, _ in step["stores"]}
        for _, address, data, mask in step["stores"]:
            self.memory.write_masked(address, data, mask)
        self.tiles, self.stores = {}, {}


def convert_step(step: Step) -> Step:
    """Converts the byte lists of the exported `step` into the integers that the testbench compares."""
    if "mem" in step:
        step["mem"][1] = bytes(step["mem"][1])
    for tile in step.get("tiles", []):
        dest, pe, offset, data, defined = tile
        parts = bytes(data), bytes(defined or b"\xff" * len(data))
        starts = range(0, len(data), BEAT)
        beats = [
            (offset + at, *(int.from_bytes(part[at : at + BEAT], "little") for part in parts))
            for at in starts
        ]
        tile[:] = dest, pe, beats
    if "stores" in step:
        stored: dict[tuple[int, int], tuple[int, int]] = {}
        for pe, address, half, data in step["stores"]:
            for index, byte in enumerate(data):
                at = (address + index) % ADDRESSES
                key, shift = (pe, at - at % BEAT), 8 * (at % BEAT)
                bits = (0x0F if half and index == len(data) - 1 else 0xFF) << shift
                old, mask = stored.get(key, (0, 0))
                stored[key] = old & ~bits | byte << shift & bits, mask | bits
        step["stores"] = [(*key, *value) for key, value in sorted(stored.items())]
    return step


@cocotb.test()
async def test_vectors(dut: Any) -> None:  # noqa: ANN401
    path = Path(os.environ["BENCH_VECTORS"])
    tests = [[convert_step(step) for step in json.loads(line)] for line in path.read_text().splitlines()]
    dut.cmd_valid_i.value = dut.cmd_tag_i.value = dut.mem_rsp_valid_i.value = dut.peek_valid_i.value = 0
    dut.ret_ready_i.value, dut.mem_req_ready_i.value = 1, 15
    Clock(dut.clk_i, 2, impl="gpi").start(start_high=False)
    testbench, started = Testbench(dut), time.perf_counter()
    for steps in tests:
        await testbench.run_test(steps)
    path.with_suffix(".seconds").write_text(str(time.perf_counter() - started))
