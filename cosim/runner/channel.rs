//! Messages between the parent and a worker, over a socket that is the worker's standard input, so that text
//! printed by the DUT cannot be mistaken for a message.

use super::TestReport;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};

/// A message from a worker to the parent.
#[derive(Debug, Serialize, Deserialize)]
pub enum WorkerMessage {
    /// The first message, with the error if the DUT library could not be loaded.
    Started(Option<String>),
    /// The test is still advancing.
    Heartbeat,
    Done(Box<TestReport>),
}

pub fn send_message(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&frame)
}

pub fn receive_message<T: DeserializeOwned>(mut socket: impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let mut frame = vec![0; u64::from_le_bytes(length) as usize];
    socket.read_exact(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
