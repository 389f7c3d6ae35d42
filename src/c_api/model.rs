//! The model's functions in the C library.

use super::call::{
    CallError, catch_panic, check_command, check_index, check_version, load_settings, read_string,
    report_error,
};
use crate::isa::{PES, TileName};
use crate::model::{Model, Permission, Step};
use crate::profile::{Profile, Units};
use crate::protocol::encoding::encode_descriptor;
use crate::protocol::{DutInterface, RetirePayload};
use std::ffi::{c_char, c_int};

/// The `kind` of `pto_step` that resets the core. Kinds 0 to 3 are those of the command port.
const RESET_KIND: c_int = 4;

/// `pto_model`.
#[derive(Debug)]
pub struct ModelHandle {
    /// `None` after a panic has left the model in an unknown state.
    model: Option<Model>,
    /// The third descriptor of the latest step, for which `pto_retire` has no member.
    third_destination: u128,
}

impl ModelHandle {
    fn new(profile: Profile) -> Box<Self> {
        Box::new(Self { model: Some(Model::with_profile(profile)), third_destination: 0 })
    }
}

/// `pto_retire`. It has only 32-bit words, so that it is also a packed struct of the DPI.
#[derive(Debug)]
#[repr(C)]
pub struct CRetirePayload {
    outcome: u32,
    address: [u32; 2],
    commit: u32,
    flags: u32,
    block: u32,
    dest: [[u32; 4]; 2],
    form: u32,
    fields: u32,
}

fn split_into_words<const N: usize>(value: u128) -> [u32; N] {
    std::array::from_fn(|index| (value >> (32 * index)) as u32)
}

fn join_words(words: &[u32]) -> u128 {
    words.iter().rev().fold(0, |value, &word| value << 32 | u128::from(word))
}

impl CRetirePayload {
    /// Returns the port values. Fails if a member is wider than its port.
    pub(super) fn to_payload(
        &self,
        tag: u8,
        third_destination: [u32; 4],
    ) -> Result<RetirePayload, CallError> {
        Ok(RetirePayload {
            tag,
            outcome: check_index("outcome", self.outcome, 1 << 4)? as u8,
            address: join_words(&self.address) as u64,
            commit: check_index("commit", self.commit, 2)? != 0,
            flags: check_index("flags", self.flags, 1 << 5)? as u8,
            block: check_index("block", self.block, 1 << 16)? as u16,
            destinations: [self.dest[0], self.dest[1], third_destination].map(|words| join_words(&words)),
            decoded: Some((check_index("form", self.form, 1 << 7)? as u8, self.fields)),
        })
    }
}

/// Runs `body` on the model of `handle`. An error or a panic sets the error message and returns -1.
fn call_guarded(
    function_name: &str,
    handle: Option<&mut ModelHandle>,
    body: impl FnOnce(&mut Model, &mut u128) -> Result<(), CallError>,
) -> c_int {
    let result = handle.ok_or(CallError::NullArgument("model")).and_then(|handle| {
        let model = handle.model.as_mut().ok_or(CallError::UnusableModel)?;
        let result = catch_panic(|| body(model, &mut handle.third_destination));
        handle.model.take_if(|_| matches!(result, Err(CallError::Panic)));
        result
    });
    result.map_or_else(|cause| report_error(function_name, &cause), |()| 0)
}

fn require_output_pointer<T>(pointer: Option<&mut T>) -> Result<&mut T, CallError> {
    pointer.ok_or(CallError::NullOutput)
}

/// Creates a model with no optional unit in its reset state, with no memory mapped.
#[unsafe(no_mangle)]
pub extern "C" fn pto_new() -> Box<ModelHandle> {
    ModelHandle::new(Profile { units: Units::empty(), ..Profile::default() })
}

/// Creates a model of the DUT with this contract `version` and the TOML file at `config_path`, or returns null.
///
/// # Safety
/// `config_path` must be null or a NUL-terminated string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pto_new_configured(
    version: c_int,
    config_path: *const c_char,
) -> Option<Box<ModelHandle>> {
    let result = catch_panic(|| {
        // SAFETY: the caller guarantees the string.
        let settings = load_settings(unsafe { read_string(config_path) }?)?;
        let interface = DutInterface { version: check_version(version)?, ..DutInterface::default() };
        Ok(ModelHandle::new(settings.to_profile(&interface)))
    });
    result.map_err(|cause| report_error("pto_new_configured", &cause)).ok()
}

/// Frees a model.
#[unsafe(no_mangle)]
pub extern "C" fn pto_free(model: Option<Box<ModelHandle>>) {
    drop(model);
}

/// Sets the permission of a range of memory.
#[unsafe(no_mangle)]
pub extern "C" fn pto_map(model: Option<&mut ModelHandle>, base: u64, size: u64, permission: c_int) -> c_int {
    call_guarded("pto_map", model, |model, _| {
        if !(0..4).contains(&permission) {
            return Err(CallError::InvalidPermission(permission));
        }
        let permission = Permission { read: permission & 1 != 0, write: permission & 2 != 0 };
        model.step(&Step::Map { base, size, permission })?;
        Ok(())
    })
}

/// Writes the bytes of `data` that `mask` selects to `address`, then reads all eight bytes into `data`.
#[unsafe(no_mangle)]
pub extern "C" fn pto_memory(
    model: Option<&mut ModelHandle>,
    address: u64,
    mask: u8,
    data: Option<&mut u64>,
) -> c_int {
    call_guarded("pto_memory", model, |model, _| {
        let (data, mut bytes) = (require_output_pointer(data)?, [0; 8]);
        model.memory().read(address, &mut bytes);
        for byte in (0..8).filter(|byte| mask >> byte & 1 != 0) {
            bytes[byte] = data.to_le_bytes()[byte];
        }
        if mask != 0 {
            model.step(&Step::Mem { address, bytes: bytes.into() })?;
        }
        *data = u64::from_le_bytes(bytes);
        Ok(())
    })
}

/// Executes a command in the command port's encoding, or a reset, and writes the expected `retirement`.
#[unsafe(no_mangle)]
pub extern "C" fn pto_step(
    model: Option<&mut ModelHandle>,
    kind: c_int,
    arg: c_int,
    data: u64,
    retirement: Option<&mut CRetirePayload>,
) -> c_int {
    call_guarded("pto_step", model, |model, third_destination| {
        let retirement = require_output_pointer(retirement)?;
        let command = (kind != RESET_KIND).then(|| check_command(kind, arg, data)).transpose()?;
        let step = command.and_then(|command| command.to_step()).unwrap_or(Step::Reset);
        let retired = RetirePayload::from_retire(&model.step(&step)?);
        *third_destination = retired.destinations[2];
        let (form, fields) = retired.decoded.unwrap_or_default();
        *retirement = CRetirePayload {
            outcome: retired.outcome.into(),
            address: split_into_words(retired.address.into()),
            commit: retired.commit.into(),
            flags: retired.flags.into(),
            block: retired.block.into(),
            dest: std::array::from_fn(|slot| split_into_words(retired.destinations[slot])),
            form: form.into(),
            fields,
        };
        Ok(())
    })
}

/// Writes the expected bits 383:256 of `ret_dest_o` for the latest step to `descriptor`.
#[unsafe(no_mangle)]
pub extern "C" fn pto_third_dest(
    model: Option<&mut ModelHandle>,
    descriptor: Option<&mut [u32; 4]>,
) -> c_int {
    call_guarded("pto_third_dest", model, |_, third_destination| {
        *require_output_pointer(descriptor)? = split_into_words(*third_destination);
        Ok(())
    })
}

/// Reads the descriptor of `tile`, its eight bytes at `offset` on `pe`, and the mask of their defined bits.
#[unsafe(no_mangle)]
pub extern "C" fn pto_peek(
    model: Option<&mut ModelHandle>,
    tile: c_int,
    pe: c_int,
    offset: c_int,
    descriptor: Option<&mut [u32; 4]>,
    data: Option<&mut u64>,
    defined: Option<&mut u64>,
) -> c_int {
    call_guarded("pto_peek", model, |model, _| {
        let name = TileName::from_selector(check_index("the tile", tile, 1 << 7)? as u8);
        let (pe, offset) = (check_index("the PE", pe, PES)?, check_index("the offset", offset, 1 << 18)?);
        let (descriptor, data, defined) = (
            require_output_pointer(descriptor)?,
            require_output_pointer(data)?,
            require_output_pointer(defined)?,
        );
        let tile = model.tile(name);
        *descriptor = split_into_words(tile.map_or(0, |tile| encode_descriptor(name, &tile.descriptor)));
        (*data, *defined) = (0, 0);
        let Some(payload) = tile.and_then(|tile| tile.get_payload(pe)) else { return Ok(()) };
        for (byte, shift) in (offset..payload.bytes.len()).zip((0..64).step_by(8)) {
            *data |= u64::from(payload.bytes[byte]) << shift;
            *defined |= u64::from(payload.defined.as_ref().map_or(u8::MAX, |mask| mask[byte])) << shift;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::c_api::pto_error;
    use std::ffi::CStr;

    #[track_caller]
    fn assert_fails(status: c_int, message: &str) {
        // SAFETY: the message stays valid until this thread's next error.
        let error = unsafe { CStr::from_ptr(pto_error()) }.to_str().unwrap();
        assert!(status == -1 && error.contains(message), "{status}: {error}");
    }

    #[test]
    fn invalid_arguments_set_the_error_message() {
        let mut model = pto_new();
        let mut step = |kind, arg, data| {
            // SAFETY: every bit pattern is a valid `CRetirePayload`.
            pto_step(Some(&mut model), kind, arg, data, Some(&mut unsafe { std::mem::zeroed() }))
        };
        assert_fails(step(5, 0, 0), "pto_step: the port contract has no command of kind 5");
        assert_fails(step(0, 0, 0x1_0000), "no command of kind 0");
        assert_fails(step(1, 24 << 4 | 1, 0), "there is no GPR 24");
        assert_fails(step(2, 0x13, 0), "cannot release U#4");
        assert_eq!(step(RESET_KIND, 0, 0), 0);
        assert_fails(pto_step(Some(&mut model), 3, 0, 0, None), "an output pointer is null");
        assert_fails(pto_map(None, 0, 1, 3), "pto_map: the model is null");
        assert_fails(pto_map(Some(&mut model), 0, 1, 4), "invalid permission 4");
        assert_fails(pto_peek(Some(&mut model), 0, 4, 0, None, None, None), "the PE is 4: expected 0 to 3");
    }

    #[test]
    fn pto_memory_writes_only_masked_bytes() {
        let (mut model, mut data) = (pto_new(), 0x8877_6655_4433_2211);
        assert_eq!(pto_memory(Some(&mut model), u64::MAX, 0b0101, Some(&mut data)), 0);
        assert_eq!(data, 0x33_0011);
        assert_eq!(pto_memory(Some(&mut model), 0, 0, Some(&mut data)), 0);
        assert_eq!(data, 0x3300);
    }

    #[test]
    fn panic_is_caught_and_invalidates_the_model() {
        let mut model = pto_new();
        assert_fails(
            call_guarded("test", Some(&mut model), |_, _| panic!("injected")),
            "internal error in the model",
        );
        assert_fails(pto_map(Some(&mut model), 0, 1, 3), "unusable");
    }
}
