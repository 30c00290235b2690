//! Says how far a copy has come: in place on a terminal, and otherwise in a line now and then.

use super::mib;
use std::{
    io::{IsTerminal, stderr},
    time::{Duration, Instant},
};

pub(super) struct Progress {
    verb: &'static str,
    said: Instant,
    /// What clears a terminal's line.
    erase: Option<&'static str>,
}

impl Progress {
    pub fn new(verb: &'static str) -> Self {
        Self { verb, said: Instant::now(), erase: stderr().is_terminal().then_some("\r\x1b[2K") }
    }

    pub fn show(&mut self, done: u64, total: u64) {
        let every = Duration::from_millis(if self.erase.is_some() { 100 } else { 2000 });
        if self.said.elapsed() >= every || done == total {
            self.said = Instant::now();
            let line = format!("{} {} of {}", self.verb, mib(done), mib(total));
            match self.erase {
                Some(erase) => eprint!("{erase}{line}"),
                None => eprintln!("{line}"),
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        eprint!("{}", self.erase.unwrap_or_default());
    }
}
