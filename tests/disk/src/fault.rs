//! The calls that a process makes, and the ways in which each can go wrong.

use std::path::PathBuf;

const EIO: u8 = 5;
const ENOSPC: u8 = 28;
pub(crate) const GO: u8 = 0;
pub(crate) const HALF: u8 = 255;
/// Calls that a full disk refuses before it has room again.
const REFUSALS: u32 = 6;

/// Threads may take turns in another order each time, so a call is known by its kind and its file.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub kind: String,
    pub file: PathBuf,
    /// How many like it came before.
    pub nth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// Just before the call.
    Kill,
    Error,
    /// Half is written, and the rest would be if it were asked for.
    ShortWrite,
    /// Half of a write fits. The calls that follow are refused too, so recovery meets it as well.
    FullDisk,
}

#[derive(Clone, Debug)]
pub struct Fault(pub Mishap, pub Call);

impl Call {
    pub(crate) fn mishaps(&self) -> &'static [Mishap] {
        use Mishap::*;
        match &*self.kind {
            "write" => &[Kill, Error, ShortWrite, FullDisk],
            "create" | "sync" | "rename" => &[Kill, Error, FullDisk],
            "truncate" | "remove" => &[Kill, Error],
            _ => &[Error],
        }
    }
}

/// Plays one fault, or none, through one process.
pub(crate) struct Saboteur<'a> {
    fault: Option<&'a Fault>,
    refusals: u32,
}

impl<'a> Saboteur<'a> {
    pub fn new(fault: Option<&'a Fault>) -> Self {
        Self { fault, refusals: 0 }
    }

    /// None kills the process.
    pub fn answer(&mut self, call: &Call) -> Option<u8> {
        Some(match self.fault.filter(|fault| fault.1 == *call).map(|fault| fault.0) {
            Some(Mishap::Kill) => return None,
            Some(Mishap::Error) => EIO,
            Some(Mishap::ShortWrite) => HALF,
            Some(Mishap::FullDisk) => {
                self.refusals = REFUSALS;
                if call.kind == "write" { HALF } else { ENOSPC }
            }
            None if self.refusals > 0 && call.mishaps().contains(&Mishap::FullDisk) => {
                self.refusals -= 1;
                ENOSPC
            }
            None => GO,
        })
    }
}
