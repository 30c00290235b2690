//! `crowd` and `sparse`: a real zone, journal and gateway on one thread, with no sockets.
//!
//! Timed: the game, the log, the journal, encoding, fan-out and WebSocket framing.
//! Not timed: the clients, which catch up each second and must end equal to the world.

use crate::{
    report::{Target, figure, median, verdict},
    rig::{Rig, Work},
};
use actix_http::ws::{OpCode, Parser};
use anyhow::{Context, Result, ensure};
use bytes::BytesMut;
use cpu_time::ProcessTime;
use everzone_protocol::{
    Replica, motion,
    play::{Encoding, ServerMessage},
};
use everzone_zone::Zone;
use std::process::Command;

const ROUNDS: usize = 3;
const SECONDS: usize = 10;
const PEER_TICKS: usize = 30;

#[derive(Clone, Copy)]
struct Measured {
    cpu_us: f64,
    bytes_per_update: f64,
    updates_per_tick: f64,
}

pub fn crowd(movers: u64, alone: bool) -> Result<()> {
    let work = Work::crowd(movers);
    let (ours, peer) = compare(&work, alone, 40.0)?;
    ensure!(
        ours.updates_per_tick > 0.99 * (movers * work.viewers) as f64,
        "viewers missed updates"
    );
    peer.inspect(|it| figure("crowd-bytes", "bevy_replicon, bytes an update", it.bytes_per_update));
    verdict(
        "crowd-bytes",
        "Everzone, bytes an update",
        ours.bytes_per_update,
        Target::AtMost(10.0),
    );
    Ok(())
}

/// 81 of 1,600 cells are in each view.
pub fn sparse(movers: u64, alone: bool) -> Result<()> {
    let (statics, viewers, size_m, view_cells) = ((movers * 23 / 2) as u32, 200, 640, 4);
    let work = Work {
        name: "sparse",
        movers,
        statics,
        viewers,
        size_m,
        view_cells,
        sees_all: false,
        humanoid: false,
    };
    compare(&work, alone, 50.0).map(drop)
}

/// Takes turns with the peer, so that both meet the same machine.
fn compare(work: &Work, alone: bool, target: f64) -> Result<(Measured, Option<Measured>)> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        ours.push(measure(work)?);
        theirs.extend((!alone).then(|| measure_peer(work)).transpose()?);
    }
    let middle = |runs: &[Measured]| {
        runs.first()
            .map(|&first| Measured { cpu_us: median(runs.iter().map(|it| it.cpu_us)), ..first })
    };
    let (ours, peer) = (middle(&ours).context("no rounds")?, middle(&theirs));
    figure(work.name, "Everzone, updates delivered a tick", ours.updates_per_tick);
    figure(work.name, "Everzone, CPU µs a tick", ours.cpu_us);
    if let Some(peer) = peer {
        figure(work.name, "bevy_replicon, updates delivered a tick", peer.updates_per_tick);
        figure(work.name, "bevy_replicon, CPU µs a tick", peer.cpu_us);
        verdict(work.name, "times less CPU", peer.cpu_us / ours.cpu_us, Target::AtLeast(target));
    }
    Ok((ours, peer))
}

fn measure_peer(work: &Work) -> Result<Measured> {
    let Work { movers, viewers, size_m, .. } = work;
    let sees = if work.sees_all { "all" } else { "some" };
    let output = Command::new(env!("CARGO"))
        .args(["run", "--release", "--locked", "--quiet", "--"])
        .args(format!("{movers} {viewers} {size_m} {sees} {PEER_TICKS}").split(' '))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/replicon"))
        .output()?;
    ensure!(
        output.status.success(),
        "the peer failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let numbers = str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse);
    let numbers: Vec<f64> = numbers.collect::<Result<_, _>>()?;
    Ok(Measured { cpu_us: numbers[0], bytes_per_update: numbers[1], updates_per_tick: numbers[2] })
}

pub struct Viewers {
    /// What each has been sent and has not yet read, as a socket would hold it.
    sockets: Vec<BytesMut>,
    replicas: Vec<Replica>,
    pub bytes: usize,
    pub updates: usize,
}

impl Viewers {
    pub fn new(count: u64) -> Self {
        let replicas = vec![Replica::default(); count as usize];
        Self { sockets: vec![BytesMut::new(); replicas.len()], replicas, bytes: 0, updates: 0 }
    }

    pub fn receive(&mut self, rig: &mut Rig) {
        for (socket, bytes) in rig.writes.drain(..) {
            self.sockets[socket.0 as usize].extend_from_slice(&bytes);
        }
    }

    pub fn read(&mut self) -> Result<()> {
        for (frames, replica) in self.sockets.iter_mut().zip(&mut self.replicas) {
            self.bytes += frames.len();
            while let Some((_, OpCode::Binary, Some(payload))) =
                Parser::parse(frames, false, 1 << 30)?
            {
                let message = Encoding::Cbor.decode(&payload).map_err(anyhow::Error::msg)?;
                if let ServerMessage::Motion { data } = &message {
                    let mut sections = &data[..];
                    motion::take_unsigned(&mut sections)?;
                    motion::read_sections(sections, |_| self.updates += 1)?;
                }
                replica.apply(&message)?;
            }
        }
        Ok(())
    }

    pub fn check(&self, zone: &Zone) -> Result<()> {
        for (replica, cell) in
            self.replicas.iter().flat_map(|it| it.cells().map(move |cell| (it, cell)))
        {
            let mut real: Vec<_> =
                zone.world().in_cell(cell).map(|(_, it)| (it.id, it.transform, &it.pose)).collect();
            real.sort_by_key(|(id, ..)| *id);
            let seen = replica
                .in_cell(cell)
                .map(|seen| (seen.entity.id, seen.entity.transform, &seen.entity.pose));
            ensure!(seen.eq(real), "a viewer's copy of cell {cell} differs from the world");
        }
        Ok(())
    }
}

/// The median second's mean tick, so that each second's motion checkpoint counts.
fn measure(work: &Work) -> Result<Measured> {
    let folder = tempfile::tempdir()?;
    let mut server = Rig::start(work, folder.path())?;
    let mut viewers = Viewers::new(work.viewers);
    let mut second = |viewers: &mut Viewers| -> Result<f64> {
        let mut cpu_us = 0.0;
        for _ in 0..20 {
            let began = ProcessTime::now();
            server.tick()?;
            cpu_us += began.elapsed().as_secs_f64() * 1e6 / 20.0;
            viewers.receive(&mut server);
        }
        viewers.read()?;
        Ok(cpu_us)
    };
    second(&mut viewers)?;
    (viewers.bytes, viewers.updates) = (0, 0);
    let cpu_us = (0..SECONDS).map(|_| second(&mut viewers)).collect::<Result<Vec<_>>>()?;
    viewers.check(&server.zone)?;
    Ok(Measured {
        cpu_us: median(cpu_us),
        bytes_per_update: viewers.bytes as f64 / viewers.updates as f64,
        updates_per_tick: viewers.updates as f64 / (20 * SECONDS) as f64,
    })
}
