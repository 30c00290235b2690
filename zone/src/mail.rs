//! Exactly-once, in-order mail between zones.
//!
//! A letter is written to the outbox in the commit of the change that caused it, and sent once
//! that is durable. The receiver admits it and advances its cursor in one commit, and then
//! acknowledges. Until then the sender keeps the letter, and sends it again on each new link.

use crate::limits::{MAIL_WINDOW, OUTBOX};
use everzone_journal::{Batch, Problem, Rows, Successors, Table, Tracked};
use everzone_protocol::{
    backup::Pin,
    link::{Greeting, Letter, Quarrel, ToZone},
    request::Count,
};
use everzone_world::{Totals, ZoneId, ZoneMap};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Cursors {
    /// The other zone's journal, from the first greeting on.
    journal: Option<u64>,
    sent: u64,
    acknowledged: u64,
    admitted: u64,
}

impl Cursors {
    fn counts(self) -> [u64; 3] {
        [self.sent, self.acknowledged, self.admitted]
    }
}

#[derive(Default)]
struct Peer {
    /// Letters to it that are durable here.
    durable: u64,
    /// Letters that it may ever have been sent. An older copy of this journal must not pass for the
    /// newer by posting others under the numbers that it has forgotten.
    exposed: u64,
    /// Letters that it has, or that are on the present link. None until it has greeted us.
    transmitted: Option<u64>,
    /// Slots that the entities in unacknowledged letters to it will take.
    slots: u32,
    /// Letters from it that the next tick will admit.
    inbox: VecDeque<Letter>,
    /// What is wrong with its mail to us, and with ours to it. Either makes it a wall.
    problems: [Option<Quarrel>; 2],
}

impl Peer {
    fn problem(&self) -> Option<Quarrel> {
        self.problems[0].or(self.problems[1])
    }
}

fn slots(letter: &Letter) -> u32 {
    if let Letter::Crossing { entity, live: true, .. } = letter { entity.weight() } else { 0 }
}

fn explain(zone: ZoneId, problem: &str) -> String {
    format!("zone {zone} {problem}; restore every zone's journal from one backup")
}

pub(crate) struct Mail {
    journal: u64,
    outbox: Tracked<(ZoneId, u64), Letter>,
    cursors: Tracked<ZoneId, Cursors>,
    peers: BTreeMap<ZoneId, Peer>,
}

/// Has new journals know each other from the start, so that none can be replaced unnoticed.
pub(crate) fn introduce(map: &ZoneMap, new: &mut Successors) {
    for (zone, other) in map.zones().flat_map(|zone| map.zones().map(move |other| (zone, other))) {
        let cursors = Cursors { journal: Some(new.id(other)), ..Cursors::default() };
        new.put(zone, Table::MailCursors, &other, &cursors);
    }
}

impl Mail {
    pub const TABLES: [Table; 2] = [Table::Outbox, Table::MailCursors];

    pub fn recover(
        rows: &mut Rows,
        peers: impl Iterator<Item = ZoneId>,
        journal: u64,
    ) -> Result<Self, Problem> {
        let mut mail = Self {
            journal,
            outbox: Tracked::recover(rows, Table::Outbox)?,
            cursors: Tracked::recover(rows, Table::MailCursors)?,
            peers: BTreeMap::new(),
        };
        peers.for_each(|zone| mail.add_peer(zone));
        Ok(mail)
    }

    pub fn unacknowledged(&self) -> impl Iterator<Item = &Letter> {
        self.outbox.values()
    }

    pub fn add_peer(&mut self, zone: ZoneId) {
        let slots = self.letters_to(zone).map(|(_, letter)| slots(letter)).sum();
        let sent = self.cursors(zone).sent;
        self.peers.insert(zone, Peer { durable: sent, exposed: sent, slots, ..Peer::default() });
    }

    /// Forgets a match that is over, with any letters that still wait for it.
    pub fn remove_peer(&mut self, zone: ZoneId) {
        let letters: Vec<_> = self.letters_to(zone).map(|(&key, _)| key).collect();
        letters.into_iter().for_each(|key| _ = self.outbox.remove(key));
        self.cursors.remove(zone);
        self.peers.remove(&zone);
    }

    /// Everything else here may be asked only of a zone that it knows.
    pub fn knows(&self, zone: ZoneId) -> bool {
        self.peers.contains_key(&zone)
    }

    fn peer(&mut self, zone: ZoneId) -> &mut Peer {
        self.peers.get_mut(&zone).expect("mail goes only to and from known zones")
    }

    pub fn letters_to(&self, zone: ZoneId) -> impl Iterator<Item = (&(ZoneId, u64), &Letter)> {
        self.outbox.range((zone, 0)..=(zone, u64::MAX))
    }

    fn cursors(&self, zone: ZoneId) -> Cursors {
        self.cursors.get(&zone).copied().unwrap_or_default()
    }

    pub fn zones(&self) -> impl Iterator<Item = ZoneId> + use<> {
        self.peers.keys().copied().collect::<Vec<_>>().into_iter()
    }

    pub fn post(&mut self, to: ZoneId, letter: Letter) {
        self.peer(to).slots += slots(&letter);
        let cursors = self.cursors.edit(to);
        cursors.sent += 1;
        self.outbox.insert((to, cursors.sent), letter);
    }

    /// Adds this tick's changes to its batch.
    pub fn write_to(&mut self, batch: &mut Batch) {
        self.outbox.write_to(batch);
        self.cursors.write_to(batch);
    }

    /// How many letters have been posted to each zone.
    pub fn posted(&self) -> Vec<(ZoneId, u64)> {
        self.zones().map(|zone| (zone, self.cursors(zone).sent)).collect()
    }

    /// Takes an earlier result of [`posted`](Self::posted), once that is on disk.
    pub fn durable(&mut self, posted: &[(ZoneId, u64)]) {
        for &(zone, sent) in posted {
            self.peers.entry(zone).and_modify(|peer| peer.durable = sent);
        }
    }

    /// The letters that may go to `zone` now.
    pub fn transmit(&mut self, zone: ZoneId) -> Vec<ToZone> {
        let acknowledged = self.cursors(zone).acknowledged;
        let peer = self.peer(zone);
        let Some(transmitted) = &mut peer.transmitted else { return Vec::new() };
        let numbers = *transmitted + 1..=peer.durable.min(acknowledged + MAIL_WINDOW);
        *transmitted = (*transmitted).max(*numbers.end());
        peer.exposed = peer.exposed.max(*transmitted);
        let letter = |number| self.outbox[&(zone, number)].clone();
        numbers.map(|number| ToZone::Mail { number, letter: letter(number) }).collect()
    }

    pub fn acknowledge(&mut self, zone: ZoneId, admitted: u64) {
        let peer = self.peer(zone);
        let Some(transmitted) = &mut peer.transmitted else { return };
        *transmitted = admitted.max(*transmitted);
        for number in self.cursors(zone).acknowledged + 1..=admitted {
            let letter = self.outbox.remove((zone, number));
            self.peer(zone).slots -= letter.as_ref().map_or(0, slots);
            self.cursors.edit(zone).acknowledged = number;
        }
    }

    pub fn greeting(&self, zone: ZoneId) -> Greeting {
        let Cursors { journal: expects, acknowledged, admitted, .. } = self.cursors(zone);
        let sent = self.peers[&zone].exposed;
        Greeting { journal: self.journal, expects, sent, acknowledged, admitted }
    }

    /// Whether a zone that has called us may send mail.
    pub fn accept_caller(&mut self, zone: ZoneId, theirs: Greeting) -> bool {
        self.check(zone, theirs, false)
    }

    /// Starts sending to a zone that has answered our call, if all is in order.
    pub fn accept_answer(&mut self, zone: ZoneId, theirs: Greeting) {
        if self.check(zone, theirs, true) {
            self.peer(zone).transmitted = Some(theirs.admitted);
            self.acknowledge(zone, theirs.admitted);
        }
    }

    /// Mail with a zone that has forgotten something would lose or double what it carried.
    fn check(&mut self, zone: ZoneId, theirs: Greeting, we_send: bool) -> bool {
        let ours = self.greeting(zone);
        let problem = ours.quarrel(&theirs, we_send);
        if ours.expects.is_none() && problem.is_none() {
            self.cursors.edit(zone).journal = Some(theirs.journal);
        }
        problem.inspect(|problem| tracing::error!("{}", explain(zone, problem.what)));
        self.peer(zone).problems[usize::from(we_send)] = problem;
        problem.is_none()
    }

    pub fn link_lost(&mut self, zone: ZoneId) {
        self.peer(zone).transmitted = None;
    }

    pub fn is_linked(&self, zone: ZoneId) -> bool {
        let peer = &self.peers[&zone];
        peer.transmitted.is_some() && peer.problem().is_none()
    }

    /// Whether a letter to it would go at once.
    pub fn is_open(&self, zone: ZoneId) -> bool {
        self.knows(zone) && self.is_linked(zone) && self.has_room(zone)
    }

    /// An older copy of a journal must not post letters under numbers that it has used before.
    pub fn has_room(&self, zone: ZoneId) -> bool {
        let cursors = self.cursors(zone);
        cursors.sent - cursors.acknowledged < OUTBOX && self.peers[&zone].problem().is_none()
    }

    /// Whether one of the two journals is not the one that the other knew.
    pub fn is_at_odds_with(&self, zone: ZoneId) -> bool {
        self.peers[&zone].problem().is_some()
    }

    /// Whether another zone has shown that this journal is an older copy, or has been replaced.
    pub fn is_stale(&self) -> bool {
        self.peers.values().flat_map(|peer| peer.problems).flatten().any(|it| it.is_ours)
    }

    pub fn has_met(&self, zone: ZoneId) -> bool {
        self.cursors(zone).journal.is_some()
    }

    pub fn pin(&self) -> Pin {
        Pin(self.zones().map(|zone| (zone, self.cursors(zone).counts())).collect())
    }

    pub fn slots_under_way(&self, zone: ZoneId) -> u32 {
        self.peers[&zone].slots
    }

    /// Keeps only the next letter in order: any other is a repeat.
    pub fn receive(&mut self, from: ZoneId, number: u64, letter: Letter) {
        let admitted = self.cursors(from).admitted;
        let inbox = &mut self.peer(from).inbox;
        if number == admitted + inbox.len() as u64 + 1 {
            inbox.push_back(letter);
        }
    }

    /// Takes the letters that have come from a zone, and the number that acknowledges them.
    /// They must be applied in this tick.
    pub fn admit(&mut self, from: ZoneId) -> Option<(VecDeque<Letter>, u64)> {
        let inbox = &mut self.peers.get_mut(&from)?.inbox;
        (!inbox.is_empty()).then(|| {
            let cursors = self.cursors.edit(from);
            cursors.admitted += inbox.len() as u64;
            (std::mem::take(inbox), cursors.admitted)
        })
    }

    pub fn backlog(&self) -> usize {
        self.outbox.len()
    }

    pub fn problem(&self, zone: ZoneId) -> Option<String> {
        let unlinked = || (!self.is_linked(zone)).then(|| format!("zone {zone} is not linked"));
        self.peers[&zone].problem().map(|problem| explain(zone, problem.what)).or_else(unlinked)
    }

    /// The mail's part of a count of items.
    pub fn count(&self, map: &ZoneMap) -> Count {
        let cursors = map.zones().map(|zone| self.cursors(zone));
        let under_way = self.outbox.iter().filter_map(|(&(to, number), letter)| {
            let items = letter.items();
            (!items.0.is_empty()).then_some((to, number, items))
        });
        Count {
            held: Totals::default(),
            cursors: cursors.map(Cursors::counts).collect(),
            under_way: under_way.collect(),
        }
    }
}
