//! The order of a tick.

use crate::{Effect, Zone, limits::FAILURES_LOGGED};
use everzone_journal::Batch;
use everzone_protocol::link::{Caller, Frame, FromZone, Stage};
use everzone_world::{Blame, Fault, Outcome, Rules, Unit};

impl Zone {
    /// Plays a tick at `now_ms`, Unix time, unless the journal is too far behind.
    pub fn tick(&mut self, now_ms: u64) {
        if self.refusal().is_none() {
            self.play_tick(now_ms);
        }
    }

    /// Plays a last tick and takes a snapshot. [`Effect::Stopped`] follows once that is durable.
    pub fn stop(&mut self, now_ms: u64) {
        if !std::mem::replace(&mut self.stopping, true) {
            self.stop_recording();
            self.play_tick(now_ms);
            self.gate.hold(Effect::Stopped);
        }
    }

    fn play_tick(&mut self, now_ms: u64) {
        let mut batch = Batch::default();
        self.gate.count_tick();
        self.failures.clear();
        self.tend_match();
        self.age_recording();
        self.steer_on();
        let resumed = self.resume(&mut batch);
        let is_playing = self.paused_at().is_none() && self.stage() != Stage::Over;
        match (&resumed, is_playing) {
            (Some(_), _) => {}
            (None, true) => self.world.begin_tick(),
            (None, false) => self.world.begin_still_tick(),
        }
        self.look_outward();
        self.load_and_unload();
        if is_playing {
            self.get_ready();
        }
        let mut replies = self.admit_mail();
        if is_playing {
            self.wake_waiting();
        }
        self.access.expire(now_ms);
        replies.extend(self.serve_requests(&mut batch, now_ms));
        replies.extend(self.work_on_undos(&mut batch, now_ms));
        self.answer_calls();
        self.play();
        if is_playing {
            self.simulate();
        }
        self.world.seal();
        self.post_from_log();
        self.commit(batch, now_ms);
        self.record();
        if let Some(answers) = resumed {
            self.world.forget_resume();
            replies.extend(answers);
        }
        self.send_frames();
        self.tell_followers();
        replies.into_iter().for_each(|reply| self.gate.hold(reply));
        self.list_matches();
        self.load_wanted();
        self.mail.zones().for_each(|zone| self.send_to_peer(zone));
        self.log_failures();
    }

    /// Fixes, for this tick, what game code is told of the rest of the cluster.
    fn look_outward(&mut self) {
        for zone in self.world.plan().map.zones().filter(|&zone| self.mail.knows(zone)) {
            let takes_mail = self.mail.has_room(zone) && !self.is_walled();
            let (up, promised) = (self.mail.is_linked(zone), self.mail.slots_under_way(zone));
            self.strip.set_state(zone, up, takes_mail, promised);
        }
        self.forget_failed_matches();
        self.offer_match_room();
    }

    fn get_ready(&mut self) {
        if std::mem::take(&mut self.is_unsettled) {
            self.settle();
        }
        self.send_farewells();
        self.started = self.started || self.run_hook("start", |rules, unit| rules.start(unit));
    }

    fn simulate(&mut self) {
        self.run_hook("tick", |rules, unit| rules.tick(unit));
        self.world.run_timers(&self.strip).into_iter().for_each(|timer| self.forward(timer));
        self.world.update_entities(&self.strip);
        self.grant_wishes();
        self.finish_match();
        self.grant_wishes();
        self.send_strays();
    }

    /// Runs a hook that is about the whole zone. Returns false if it must be tried again.
    pub(crate) fn run_hook(
        &mut self,
        name: &'static str,
        hook: impl FnOnce(&dyn Rules, &mut Unit) -> Outcome,
    ) -> bool {
        match self.world.run(&self.strip, Blame::world(name), 0, |unit| hook(&*self.rules, unit)) {
            Err(Fault::Needs(_) | Fault::Wall) => return false,
            Err(fault) => {
                self.warn_once(name, format!("the game's {name} hook was undone: {fault}"))
            }
            Ok(()) => {}
        }
        true
    }

    /// For what may go wrong in the same way in every tick.
    fn warn_once(&mut self, subject: &str, warning: String) {
        if self.warnings.get(subject) != Some(&warning) {
            self.failures.push(warning.clone());
            self.warnings.insert(subject.into(), warning);
        }
    }

    /// Returns the acknowledgements, which must wait for this tick's batch.
    fn admit_mail(&mut self) -> Vec<Effect> {
        let mut acknowledgements = Vec::new();
        if self.requests.holds_mail() {
            return acknowledgements;
        }
        for from in self.mail.zones() {
            let Some((letters, number)) = self.mail.admit(from) else { continue };
            letters.into_iter().for_each(|letter| self.admit(from, letter));
            let links = self.links.iter().filter(|(_, link)| link.caller == Caller::Zone(from));
            let acknowledge = |link| Effect::ToCaller(link, vec![FromZone::Admitted(number)]);
            acknowledgements.extend(links.map(|(&link, _)| acknowledge(link)));
        }
        acknowledgements
    }

    fn commit(&mut self, mut batch: Batch, now_ms: u64) {
        let has_told = self.tell_witness();
        self.mail.write_to(&mut batch);
        self.emigrants.write_to(&mut batch);
        self.accounts.write_to(&mut batch);
        self.aliases.write_to(&mut batch);
        self.access.write_to(&mut batch);
        self.standings.write_to(&mut batch);
        self.answers.write_to(&mut batch);
        self.undos.write_to(&mut batch);
        self.matches.write_to(&mut batch);
        self.parked.write_to(&mut batch);
        self.farewells.write_to(&mut batch);
        self.public_slices.write_to(&mut batch);
        if let Some(batch) = self.scribe.write(&self.world, batch, now_ms, self.stopping) {
            self.witnessing.is_told &= has_told || !batch.has_news();
            self.gate.commit(batch, self.mail.posted());
        }
    }

    pub(crate) fn send_frames(&mut self) {
        let (mut frames, missing) = self.replication.frames(&self.world);
        missing.into_iter().for_each(|at| _ = self.load_own(at));
        self.tell_players();
        let notices = self.take_notices();
        if !notices.is_empty() {
            let gateways = self.links.iter().filter(|(_, link)| link.caller == Caller::Gateway);
            gateways
                .for_each(|(&link, _)| frames.entry(link).or_default().notices = notices.clone());
        }
        for ((link, socket), news) in self.seats.news.drain(..) {
            frames.entry(link).or_default().players.push((socket, news));
        }
        let told @ (room, walled, crowded) = self.room();
        if std::mem::replace(&mut self.told_room, told) != told {
            let map = &self.world.plan().map;
            let is_neighbour = |caller| matches!(caller, Caller::Zone(zone) if map.has_zone(zone));
            let zones = self.links.iter().filter(|(_, link)| is_neighbour(link.caller));
            zones.for_each(|(&link, _)| _ = frames.entry(link).or_default());
        }
        for (link, frame) in frames {
            self.gate.hold(Effect::ToCaller(
                link,
                vec![FromZone::Frame(Frame { room, walled, crowded, ..frame })],
            ));
        }
    }

    fn log_failures(&mut self) {
        for (id, fault) in self.world.broken_slices().clone() {
            self.warn_once(id.as_str(), format!("slice {id} keeps its last snapshot: {fault}"));
        }
        let failures = self.world.take_failures();
        self.failures.extend(failures.iter().take(FAILURES_LOGGED).map(ToString::to_string));
        if failures.len() > FAILURES_LOGGED {
            self.failures
                .push(format!("{} more units were undone", failures.len() - FAILURES_LOGGED));
        }
        self.failures.iter().for_each(|failure| tracing::warn!(zone = self.id().0, "{failure}"));
    }

    /// What the last tick logged about the game's code.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }
}
