//! Drives each zone's journal, as its actor would, and tells the ledger what is committed.

use crate::{Cluster, Node, checks::Event};
use everzone_journal::{Copied, Copying, Done, Job};
use everzone_world::{Entry, Presence, REWIND, ZoneId};

/// A way for a disk or a recorder to break its word, to show that the checks notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lie {
    /// It calls a batch durable on receiving it, so acks and mail leave before the commit.
    EarlyDurable,
    /// It calls batches durable and never writes them, so it restarts as an older copy.
    Forgetful,
    /// Its recorder misses every tick.
    Absent,
}

fn last_batch(jobs: &[Job]) -> Option<u64> {
    jobs.iter()
        .rev()
        .find_map(|job| if let Job::Commit(it) = job { Some(it.number()) } else { None })
}

impl Cluster {
    pub(crate) fn submit(&mut self, id: ZoneId, jobs: Vec<Job>) {
        let (host, net) = self.host_and_net(id);
        if let Some(number) = last_batch(&jobs) {
            host.submitted = number;
            if host.lie == Some(Lie::EarlyDurable) {
                host.disk.down.send(net, vec![Done::Durable(number)]);
            }
        }
        for job in &jobs {
            let Job::Commit(batch) = job else { continue };
            let resume = batch.edits().iter().take_while(|edit| edit.blame.cause == REWIND);
            host.resume.extend(resume.map(|edit| edit.entry.clone()));
        }
        host.disk.up.send(net, jobs);
    }

    pub(crate) fn run_disk(&mut self, id: ZoneId) {
        let (host, net) = self.host_and_net(id);
        let arrived = std::iter::from_fn(|| host.disk.up.receive(net).flatten());
        let jobs: Vec<Job> = arrived.flatten().collect();
        if let Some(lands) = host.failing.take_if(|_| last_batch(&jobs).is_some()) {
            host.disk.hang_up(net, Node::Disk(id));
            lands.then(|| self.run_jobs(id, jobs));
            self.report.failed_commits += 1;
        } else if !jobs.is_empty() {
            let done = self.run_jobs(id, jobs);
            let (host, net) = self.host_and_net(id);
            host.disk.down.send(net, done);
        }
        while let (host, net) = self.host_and_net(id)
            && let Some(news) = host.disk.down.receive(net)
        {
            let Some(done) = news else { return self.restart(id) };
            self.tell_zone(id, |zone| done.into_iter().for_each(|it| zone.hear_journal(it)));
        }
    }

    /// A journal in memory has no file to copy, so that is done here.
    fn run_jobs(&mut self, id: ZoneId, jobs: Vec<Job>) -> Vec<Done> {
        let (mut group, mut done) = (Vec::new(), Vec::new());
        for job in jobs {
            if let Job::Copy { ticket, id: backup, copying } = job {
                done.extend(self.transact(id, std::mem::take(&mut group)));
                done.push(Done::Copy(ticket, self.copy(id, backup, copying)));
            } else {
                group.push(job);
            }
        }
        done.extend(self.transact(id, group));
        done
    }

    fn transact(&mut self, id: ZoneId, mut jobs: Vec<Job>) -> Vec<Done> {
        let (host, last) = (self.host_mut(id), last_batch(&jobs));
        host.committed = last.unwrap_or(host.committed);
        let forgets = host.lie == Some(Lie::Forgetful);
        jobs.retain(|job| !forgets || !matches!(job, Job::Commit(_)));
        let mut done = host.journal.run(jobs).expect("memory can be written");
        done.extend(last.filter(|_| forgets).map(Done::Durable));
        self.note_commits(id);
        done
    }

    fn copy(&mut self, id: ZoneId, backup: u64, copying: Copying) -> Copied {
        let pinned = &mut self.host_mut(id).pinned;
        match copying {
            Copying::Pin => {
                pinned.insert(backup);
                self.pin(id, backup);
                Copied::Done
            }
            _ if pinned.remove(&backup) => Copied::Done,
            _ => Copied::Unknown,
        }
    }

    /// Hands on the ticks whose batches have committed.
    pub(crate) fn note_commits(&mut self, id: ZoneId) {
        while let host = self.host_mut(id)
            && let Some((_, sealed)) = host.uncommitted.pop_front_if(|it| it.0 <= host.committed)
        {
            let is_crossing = |(_, entry): &&(_, Entry)| matches!(entry, Entry::Entity { after: Presence::Zone(to), .. } if *to != id);
            self.report.crossings += sealed.entries.iter().filter(is_crossing).count() as u64;
            self.report.actions += sealed.actions().count() as u64;
            self.report.resumes += u64::from(!sealed.resume.is_empty());
            self.note(Event::Commit(id, sealed));
        }
    }

    pub(crate) fn note(&mut self, event: Event) {
        self.backups.note(&event);
        self.ledger.note(event);
    }
}
