//! The passive checker's functions in the C library.

use super::call::{
    CallError, catch_panic, check_command, check_index, check_version, load_settings, read_string,
    report_error,
};
use super::model::CRetirePayload;
use crate::isa::PES;
use crate::log::{FormatError, parse_record};
use crate::passive::PassiveChecker;
use crate::profile::Units;
use crate::protocol::{
    DutInterface, Event, MemoryAccess, MemoryRequest, SwapRequest, TileWrite, is_valid_beat_width,
};
use crate::scoreboard::{CheckError, Mismatch};
use crate::vector::Dump;
use std::ffi::{CString, c_char, c_int};

type Result<T = ()> = std::result::Result<T, CallError>;

/// The bits of the `ports` argument of [`pto_checker_new`].
const DECODED: usize = 1;
const NO_TAP: usize = 2;
const NO_FAULT_ADDRESS: usize = 4;
const NO_DESCRIPTORS: usize = 8;

/// `pto_checker`.
#[derive(Debug)]
pub struct CheckerHandle {
    checker: PassiveChecker,
    interface: DutInterface,
    dump_path: String,
    /// The cycle of the latest record.
    cycle: u64,
    /// The status and the message of the first failure.
    failure: Option<(c_int, String)>,
    /// `Some` once the trace has passed.
    summary: Option<CString>,
}

impl CheckerHandle {
    fn check_event(&mut self, cycle: u64, event: Event<'_>) -> Result {
        match self.checker.check_event(cycle, event) {
            Ok(()) if matches!(event, Event::EndOfTest { .. }) => self.write_summary(),
            Ok(()) => Ok(()),
            Err(CheckError::Testbench(cause)) => Err(cause.into()),
            Err(CheckError::Mismatch(mismatch)) => {
                let cycle = self.checker.get_counts().cycles;
                let dump = match self.write_dump(&mismatch, cycle) {
                    Ok(()) => format!("The dump is {}", self.dump_path),
                    Err(error) => format!("Cannot write the dump {}: {error}", self.dump_path),
                };
                Err(CallError::Verdict(1, format!("mismatch in cycle {cycle}: {mismatch}. {dump}")))
            }
        }
    }

    fn write_dump(&self, mismatch: &Mismatch, cycle: u64) -> std::io::Result<()> {
        let (steps, timing_config) = (&self.checker.to_steps(), Default::default());
        let choices = self.checker.model().profile().list_choices();
        let comments: Vec<_> =
            choices.iter().map(|choice| format!("{} = {}", choice.key, choice.value)).collect();
        let dump = Dump {
            name: "trace",
            note: "",
            comments: &comments,
            timing_config,
            steps,
            mismatch,
            cycle: Some(cycle),
        };
        std::fs::write(&self.dump_path, dump.to_vector_file(self.checker.model().to_initial_state())?)
    }

    fn write_summary(&mut self) -> Result {
        let counts = self.checker.get_counts();
        if counts.commands == 0 {
            return Err(CallError::EmptyTrace);
        }
        let mut summary = format!(
            "{} commands, {} blocks and {} elements agree with the model.",
            counts.commands, counts.blocks, counts.elements
        );
        let choices = self.checker.model().profile().list_choices();
        summary.extend(
            choices
                .iter()
                .filter_map(|choice| Some(format!("\nWeakened: {}", choice.weakened_check.as_ref()?))),
        );
        self.summary = Some(CString::new(summary).unwrap_or_default());
        Ok(())
    }

    /// Returns the bytes at `pointer`, of which there is one for each `divisor` bytes of a beat.
    ///
    /// # Safety
    /// `pointer` must be null, or point to that many bytes, which outlive the result.
    unsafe fn read_bytes<'a>(
        &self,
        name: &'static str,
        pointer: *const u8,
        divisor: usize,
    ) -> Result<&'a [u8]> {
        if pointer.is_null() {
            return Err(CallError::NullArgument(name));
        }
        // SAFETY: the caller guarantees the length.
        Ok(unsafe { std::slice::from_raw_parts(pointer, self.interface.beat_bytes / divisor) })
    }
}

/// Runs `body`, unless an earlier call has failed. A failure is permanent, so that it cannot be missed.
fn call_checker(
    name: &str,
    handle: Option<&mut CheckerHandle>,
    body: impl FnOnce(&mut CheckerHandle) -> Result,
) -> c_int {
    let Some(handle) = handle else { return report_error(name, &CallError::NullArgument("checker")) };
    if handle.failure.is_none() {
        let result = if handle.summary.is_some() {
            Err(CallError::FinishedTrace)
        } else {
            catch_panic(|| body(handle))
        };
        handle.failure = result.err().map(|cause| (cause.get_status(), cause.to_string()));
    }
    handle
        .failure
        .clone()
        .map_or(0, |(status, message)| report_error(name, &CallError::Verdict(status, message)))
}

/// Creates a passive checker, or returns null.
///
/// # Safety
/// Each path must be null or a NUL-terminated string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pto_checker_new(
    version: c_int,
    beat_bytes: c_int,
    ports: c_int,
    config_path: *const c_char,
    dump_path: *const c_char,
) -> Option<Box<CheckerHandle>> {
    let result = catch_panic(|| {
        // SAFETY: the caller guarantees both strings.
        let (config_path, dump_path) = unsafe { (read_string(config_path)?, read_string(dump_path)?) };
        let ports = check_index("the set of ports", ports, 2 * NO_DESCRIPTORS)?;
        let beat_width = usize::try_from(beat_bytes).ok().filter(|&width| is_valid_beat_width(width));
        let interface = DutInterface {
            version: check_version(version)?,
            beat_bytes: beat_width.ok_or(FormatError::InvalidBeatWidth(beat_bytes.unsigned_abs().into()))?,
            has_decoded_ports: ports & DECODED != 0,
            has_tile_writes: ports & NO_TAP == 0,
            fault_address_bits: (ports & NO_FAULT_ADDRESS == 0).then_some(64),
            has_descriptors: ports & NO_DESCRIPTORS == 0,
            has_unit_disable: true,
            ..DutInterface::default()
        };
        let settings = load_settings(config_path)?;
        let checker = PassiveChecker::new(interface, settings.to_profile(&interface), settings.ulps);
        let dump_path = if dump_path.is_empty() { "pto-mismatch.csv" } else { dump_path }.into();
        Ok(Box::new(CheckerHandle { checker, interface, dump_path, cycle: 0, failure: None, summary: None }))
    });
    result.map_err(|cause| report_error("pto_checker_new", &cause)).ok()
}

/// Frees a checker.
#[unsafe(no_mangle)]
pub extern "C" fn pto_checker_free(checker: Option<Box<CheckerHandle>>) {
    drop(checker);
}

/// Returns what a trace that passed has compared, or an empty string before then.
#[unsafe(no_mangle)]
pub extern "C" fn pto_checker_summary(checker: Option<&CheckerHandle>) -> *const c_char {
    checker.and_then(|handle| handle.summary.as_deref()).unwrap_or(c"").as_ptr()
}

/// Checks one record in the log format.
///
/// # Safety
/// `record` must be null or a NUL-terminated string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pto_check_record(
    checker: Option<&mut CheckerHandle>,
    record: *const c_char,
) -> c_int {
    call_checker("pto_check_record", checker, |handle| {
        // SAFETY: the caller guarantees the string.
        let record = unsafe { read_string(record) }?;
        let mut cycle = handle.cycle;
        parse_record(record.as_bytes(), handle.interface, &mut cycle, |cycle, event| {
            handle.check_event(cycle, event)
        })??;
        handle.cycle = cycle;
        Ok(())
    })
}

/// Reports the end of a reset, in which `unit_disable_i` was `disabled_units`.
#[unsafe(no_mangle)]
pub extern "C" fn pto_check_reset(
    checker: Option<&mut CheckerHandle>,
    cycle: u64,
    disabled_units: c_int,
) -> c_int {
    call_checker("pto_check_reset", checker, |handle| {
        let units = Units::from_bits_truncate(check_index("unit_disable_i", disabled_units, 4)? as u8);
        handle.check_event(cycle, Event::DisabledUnits(units))?;
        handle.check_event(cycle, Event::Reset { contract: handle.interface.version.to_code() })
    })
}

/// Reports an accepted command.
#[unsafe(no_mangle)]
pub extern "C" fn pto_check_command(
    checker: Option<&mut CheckerHandle>,
    cycle: u64,
    tag: u8,
    kind: c_int,
    arg: c_int,
    data: u64,
) -> c_int {
    call_checker("pto_check_command", checker, |handle| {
        handle.check_event(cycle, Event::Command { tag, command: check_command(kind, arg, data)? })
    })
}

/// `pto_tile_write`.
#[derive(Debug)]
#[repr(C)]
pub struct CTileWrite {
    pe: u8,
    tag: u8,
    dest: u8,
    offset: u32,
    mask: *const u8,
    data: *const u8,
}

/// Reports a tile write.
///
/// # Safety
/// The pointers in `write` must be null, or have the lengths of their ports.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pto_check_tile_write(
    checker: Option<&mut CheckerHandle>,
    cycle: u64,
    write: Option<&CTileWrite>,
) -> c_int {
    call_checker("pto_check_tile_write", checker, |handle| {
        let write = write.ok_or(CallError::NullArgument("tile write"))?;
        // SAFETY: the caller guarantees the lengths.
        let (mask, data) =
            unsafe { (handle.read_bytes("mask", write.mask, 8)?, handle.read_bytes("data", write.data, 1)?) };
        let write = TileWrite {
            pe: check_index("the PE", write.pe, PES)?,
            tag: write.tag,
            destination: write.dest.into(),
            offset: write.offset as usize,
            mask: mask.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
            data,
            ..TileWrite::default()
        };
        handle.check_event(cycle, Event::TileWrite(write))
    })
}

/// `pto_request`.
#[derive(Debug)]
#[repr(C)]
pub struct CMemoryRequest {
    pe: u8,
    tag: u8,
    op: u8,
    order: u8,
    len: u32,
    addr: u64,
    strb: *const u8,
    data: *const u8,
    cmp: *const u8,
}

/// Reports an accepted memory request.
///
/// # Safety
/// The pointers in `request` must be null, or have the lengths of their ports.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pto_check_request(
    checker: Option<&mut CheckerHandle>,
    cycle: u64,
    request: Option<&CMemoryRequest>,
) -> c_int {
    call_checker("pto_check_request", checker, |handle| {
        let request = request.ok_or(CallError::NullArgument("request"))?;
        let (pe, address) = (check_index("the PE", request.pe, PES)?, request.addr);
        let access = MemoryAccess { pe, tag: request.tag, order: request.order, address };
        // SAFETY: the caller guarantees the lengths.
        let read_bytes = |name, pointer, divisor| unsafe { handle.read_bytes(name, pointer, divisor) };
        let request = match check_index("mem_req_op_o", request.op, 4)? {
            0 => MemoryRequest::Read(access),
            1 => {
                let (strobes, data) =
                    (read_bytes("strobe", request.strb, 4)?, read_bytes("data", request.data, 1)?);
                match read_bytes("comparand", request.cmp, 1) {
                    Ok(compare) => {
                        MemoryRequest::Swap(SwapRequest { access, strobes, data, compare, unknown: None })
                    }
                    Err(_) => MemoryRequest::Write { access, strobes, data, unknown: None },
                }
            }
            op => MemoryRequest::Probe { pe, address, length: request.len.into(), write: op == 3 },
        };
        handle.check_event(cycle, Event::MemoryRequest(request))
    })
}

/// Reports a memory response.
///
/// # Safety
/// `data` must be null, or point to one beat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pto_check_response(
    checker: Option<&mut CheckerHandle>,
    cycle: u64,
    pe: c_int,
    data: *const u8,
) -> c_int {
    call_checker("pto_check_response", checker, |handle| {
        // SAFETY: the caller guarantees the length.
        let data = unsafe { handle.read_bytes("data", data, 1) }?;
        handle.check_event(
            cycle,
            Event::MemoryResponse { pe: check_index("the PE", pe, PES)?, data, unknown: None },
        )
    })
}

/// Reports a retirement, in the first cycle in which it is offered.
#[unsafe(no_mangle)]
pub extern "C" fn pto_check_retirement(
    checker: Option<&mut CheckerHandle>,
    cycle: u64,
    tag: u8,
    retirement: Option<&CRetirePayload>,
    third_destination: Option<&[u32; 4]>,
) -> c_int {
    call_checker("pto_check_retirement", checker, |handle| {
        let retirement = retirement.ok_or(CallError::NullArgument("retirement"))?;
        let mut payload = retirement.to_payload(tag, third_destination.copied().unwrap_or_default())?;
        payload.decoded.take_if(|_| !handle.interface.has_decoded_ports);
        handle.check_event(cycle, Event::Retirement(&payload, Default::default()))
    })
}

/// Ends the trace, and returns its verdict.
#[unsafe(no_mangle)]
pub extern "C" fn pto_check_finish(checker: Option<&mut CheckerHandle>, cycle: u64) -> c_int {
    call_checker("pto_check_finish", checker, |handle| {
        handle.check_event(cycle, Event::EndOfTest { contract: None })
    })
}
