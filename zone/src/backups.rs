//! A zone's part in a backup: it pins its journal, and hands out the copy.

use crate::{
    Effect, Zone,
    requests::{Asker, Awaited, reply},
};
use everzone_journal::{Copied, Copying, Job};
use everzone_protocol::{backup::Step, request::Reply};

impl Zone {
    /// Runs between ticks, so the journal has all that the mail's counts speak of by the pin.
    pub(crate) fn back_up(&mut self, asker: Asker, id: u64, step: Step) {
        let (copying, done) = match step {
            Step::Pin => {
                self.requests.release_mail(id);
                (Copying::Pin, Reply::Pinned(self.mail.pin()))
            }
            Step::Fetch { offset } => (Copying::Fetch { offset }, Reply::Done),
            Step::Release => (Copying::Release, Reply::Done),
        };
        let ticket = self.requests.ticket(asker, Awaited::Copy(Box::new(done)));
        self.gate.pass(Effect::Journal(vec![Job::Copy { ticket, id, copying }]));
    }

    pub(crate) fn finish_copy(&mut self, ticket: u64, copied: Copied) {
        let Some((asker, Awaited::Copy(done))) = self.requests.redeem(ticket) else { return };
        let answer = match copied {
            Copied::Done => *done,
            Copied::Piece(bytes, total, blake3) => Reply::Piece { bytes, total, blake3 },
            Copied::Unknown => Reply::NotFound,
            Copied::Failed(why) => {
                Reply::Conflict(format!("zone {} cannot be backed up: {why}", self.id()))
            }
        };
        self.gate.pass(reply(asker, answer));
    }
}
