//! An event that owns its data, so that it can wait until the model has executed its command.

use crate::protocol::{
    Event, MemoryAccess, MemoryRequest, PortCommand, RetirePayload, SwapRequest, TileWrite,
    UnknownRetireFields,
};

/// A beat, and the mask of its X and Z bits.
#[derive(Debug)]
pub(super) struct OwnedBeat {
    data: Vec<u8>,
    unknown: Option<Vec<u8>>,
}

impl OwnedBeat {
    pub fn new(data: &[u8], unknown: Option<&[u8]>) -> Self {
        Self { data: data.into(), unknown: unknown.map(Into::into) }
    }
}

/// An event without its tag.
#[derive(Debug)]
pub(super) enum OwnedEvent {
    Command(PortCommand),
    /// The slices of the `TileWrite` are empty.
    TileWrite(TileWrite<'static>, OwnedBeat),
    Read(MemoryAccess),
    /// `compare` is `Some` for a compare-and-swap.
    Write {
        access: MemoryAccess,
        strobes: Vec<u8>,
        beat: OwnedBeat,
        compare: Option<Vec<u8>>,
    },
    Retirement(RetirePayload, UnknownRetireFields),
}

#[derive(Debug)]
pub(super) struct BufferedEvent {
    pub cycle: u64,
    /// The sequence number of the event's command, whose low byte is the tag that the scoreboard expects.
    pub sequence: u64,
    pub event: OwnedEvent,
}

impl BufferedEvent {
    /// Calls `consume` with the event, tagged with its sequence number.
    pub fn with_event<T>(&self, consume: impl FnOnce(Event<'_>) -> T) -> T {
        let tag = self.sequence as u8;
        match &self.event {
            &OwnedEvent::Command(command) => consume(Event::Command { tag, command }),
            OwnedEvent::TileWrite(write, OwnedBeat { data, unknown }) => {
                consume(Event::TileWrite(TileWrite { tag, data, unknown_data: unknown.as_deref(), ..*write }))
            }
            &OwnedEvent::Read(access) => {
                consume(Event::MemoryRequest(MemoryRequest::Read(MemoryAccess { tag, ..access })))
            }
            OwnedEvent::Write { access, strobes, beat: OwnedBeat { data, unknown }, compare } => {
                let (access, unknown) = (MemoryAccess { tag, ..*access }, unknown.as_deref());
                consume(Event::MemoryRequest(match compare {
                    None => MemoryRequest::Write { access, strobes, data, unknown },
                    Some(compare) => {
                        MemoryRequest::Swap(SwapRequest { access, strobes, data, compare, unknown })
                    }
                }))
            }
            &OwnedEvent::Retirement(payload, unknown) => {
                consume(Event::Retirement(&RetirePayload { tag, ..payload }, unknown))
            }
        }
    }
}
