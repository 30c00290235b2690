//! Runs a journal on an arbiter of its own, so that the tick never waits for the disk.

use crate::{Done, Error, Job, Journal};
use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Message};
use std::time::Instant;
use tokio::sync::mpsc::UnboundedSender;

/// Its sender bounds how many are outstanding.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Submit(pub Vec<Job>);

#[derive(Message)]
#[rtype(result = "()")]
struct Flush {
    asked: Instant,
}

pub struct JournalActor {
    journal: Journal,
    jobs: Vec<Job>,
    /// After an error, or a panic, it is closed.
    results: UnboundedSender<Result<Vec<Done>, Error>>,
}

impl JournalActor {
    pub fn new(journal: Journal, results: UnboundedSender<Result<Vec<Done>, Error>>) -> Self {
        Self { journal, jobs: Vec::new(), results }
    }
}

impl Actor for JournalActor {
    type Context = Context<Self>;
}

impl Handler<Submit> for JournalActor {
    type Result = ();

    fn handle(&mut self, Submit(jobs): Submit, context: &mut Context<Self>) {
        // The flush joins the back of the mailbox, so all that arrived during the last commit
        // shares the next one.
        if self.jobs.is_empty() {
            context.address().do_send(Flush { asked: Instant::now() });
        }
        self.jobs.extend(jobs);
    }
}

impl Handler<Flush> for JournalActor {
    type Result = ();

    fn handle(&mut self, Flush { asked }: Flush, context: &mut Context<Self>) {
        let mut result = self.journal.run(std::mem::take(&mut self.jobs));
        if let Ok(done) = &mut result
            && let Some(Done::Durable(_)) = done.last()
        {
            done.push(Done::Measured(asked.elapsed(), self.journal.bytes()));
        }
        let failed = result.is_err();
        if self.results.send(result).is_err() || failed {
            context.terminate();
        }
    }
}
