//! A real zone and gateway in real time, with the journal on a thread of its own, and bots who
//! walk and build. There are no sockets, so that each tick can be timed.

use crate::edits::plan;
use anyhow::{Result, bail, ensure};
use everzone_gateway::{self as gateway, Gateway};
use everzone_journal::{Done, Found, Job, Read};
use everzone_protocol::{
    history::{Inquiry, JobReport, Report},
    link::{Caller, SocketId},
    play::Encoding,
    request::{Reply, Request},
};
use everzone_sandbox::{Action, Input, names::TNT};
use everzone_world::{ChunkPos, Plan, Random, Slots, ZoneId};
use everzone_zone::{self as zone, LinkId, Zone};
use serde_json::{Value, json};
use std::{
    path::Path,
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    time::{Duration, Instant, SystemTime},
};

pub const TICK: Duration = Duration::from_millis(50);
const ZONE: ZoneId = ZoneId(0);
const LINK: LinkId = LinkId(0);
const BOTS: u64 = 200;
/// Long enough for every bot to be seated and to have their view.
const WARM_TICKS: usize = 100;

pub struct Server {
    zone: Zone,
    gateway: Gateway,
    to_journal: Sender<Vec<Job>>,
    from_journal: Receiver<Vec<Done>>,
    next_tick: Instant,
    reply: Option<Reply>,
    random: Random,
    /// Each bot's last action id.
    actions: Vec<u64>,
    pub ticks_ms: Vec<f64>,
}

impl Server {
    pub fn start(folder: &Path) -> Result<Self> {
        let plan = Plan { slots: Slots { total: 16_000, for_players: 12_000 }, ..plan()? };
        let (mut journal, recovered) = Found::in_folder(folder, &plan)?.open()?;
        let ((to_journal, jobs), (results, from_journal)) = (channel::<Vec<Job>>(), channel());
        std::thread::spawn(move || {
            while let Ok(first) = jobs.recv() {
                let group = first.into_iter().chain(jobs.try_iter().flatten()).collect();
                _ = results.send(journal.run(group).expect("the journal works"));
            }
        });
        let settings = gateway::Settings { map: plan.map.clone(), tick_hz: 20, view_cells: 4 };
        let mut server = Self {
            zone: Zone::new(plan, zone::Settings::default(), recovered)?,
            gateway: Gateway::new(settings, [0; 32]),
            to_journal,
            from_journal,
            next_tick: Instant::now(),
            reply: None,
            random: Random::keyed([11]),
            actions: vec![0; BOTS as usize],
            ticks_ms: Vec::new(),
        };
        server.tick()?;
        server.zone.caller_linked(LINK, Caller::Gateway);
        server.gateway.zone_linked(ZONE);
        for bot in 0..BOTS {
            server.gateway.opened(SocketId(bot), Encoding::Cbor);
            server.say(bot, json!({"type": "join", "name": bot.to_string()}));
        }
        (0..WARM_TICKS).try_for_each(|_| server.tick())?;
        ensure!(server.zone.status().players == BOTS as usize, "some bots are not playing");
        Ok(server)
    }

    fn say(&mut self, bot: u64, message: Value) {
        self.gateway.hear_socket(SocketId(bot), Encoding::Cbor, &Encoding::Cbor.encode(&message));
    }

    /// Each bot turns, and places a block overhead, about once a second.
    fn play(&mut self) {
        let avatars = self.zone.world().dynamic_entities().filter_map(|(_, it)| {
            Some((it.avatar.as_ref()?.name.as_str().parse().ok()?, it.transform.position.block()))
        });
        for (bot, feet) in avatars.collect::<Vec<(u64, _)>>() {
            if self.random.below(20) == 0 {
                let walk = [(); 2].map(|()| 2.0 * self.random.fraction() - 1.0);
                self.actions[bot as usize] += 1;
                let id = self.actions[bot as usize];
                let action = Action::Place { at: feet.offset([0, 4, 0]), block: TNT };
                self.say(bot, json!({"type": "input", "seq": id, "input": Input { walk }}));
                self.say(bot, json!({"type": "action", "id": id, "action": action}));
            }
        }
        self.gateway.send_to_zones();
    }

    fn carry_effects(&mut self) -> Result<()> {
        loop {
            let (from_zone, from_gateway) = (self.zone.effects(), self.gateway.effects());
            if from_zone.is_empty() && from_gateway.is_empty() {
                return Ok(());
            }
            for effect in from_zone {
                match effect {
                    zone::Effect::Journal(jobs) => ensure!(self.to_journal.send(jobs).is_ok()),
                    zone::Effect::ToCaller(_, batch) => {
                        batch.into_iter().for_each(|it| self.gateway.hear_zone(ZONE, it));
                    }
                    _ => {}
                }
            }
            for effect in from_gateway {
                match effect {
                    gateway::Effect::ToZone(_, batch) => {
                        batch.into_iter().for_each(|it| self.zone.hear_caller(LINK, it));
                    }
                    gateway::Effect::Reply(_, reply) => self.reply = reply.ok(),
                    gateway::Effect::Close(socket) => bail!("bot {} was thrown out", socket.0),
                    _ => {}
                }
            }
        }
    }

    /// Plays a tick, and then hears the journal until the next is due.
    fn tick(&mut self) -> Result<()> {
        let began = Instant::now();
        self.zone.tick(SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64);
        self.ticks_ms.push(began.elapsed().as_secs_f64() * 1e3);
        self.next_tick = (self.next_tick + TICK).max(began);
        self.play();
        loop {
            self.carry_effects()?;
            match self.from_journal.recv_timeout(self.next_tick.duration_since(Instant::now())) {
                Ok(done) => done.into_iter().for_each(|it| self.zone.hear_journal(it)),
                Err(RecvTimeoutError::Timeout) => return Ok(()),
                Err(RecvTimeoutError::Disconnected) => bail!("the journal has failed"),
            }
        }
    }

    pub fn ask(&mut self, inquiry: Inquiry) -> Result<JobReport> {
        self.gateway.ask(0, ZONE, Request::History(inquiry));
        self.carry_effects()?;
        loop {
            self.tick()?;
            match self.reply.take() {
                Some(Reply::History(Report::Job(job))) => return Ok(*job),
                Some(other) => bail!("the zone answers {other:?}"),
                None => {}
            }
        }
    }

    /// By the journal, every block is as it was generated but for the bots'.
    pub fn check_only_bots_built(self) -> Result<()> {
        let chunks = ChunkPos([0, 0]).through(ChunkPos([63, 63]));
        ensure!(
            self.to_journal.send(chunks.map(|at| Job::Read(Read::Chunk(at))).collect()).is_ok()
        );
        drop(self.to_journal);
        let mut built = Vec::new();
        for done in self.from_journal.iter().flatten() {
            if let Done::Chunk(_, chunk) = done {
                built.extend(chunk.built.into_iter().map(|(_, block)| block));
            }
        }
        ensure!(built.len() > BOTS as usize, "the bots have not been building");
        ensure!(built.iter().all(|&block| block == TNT), "some of the grief is left");
        Ok(())
    }
}
