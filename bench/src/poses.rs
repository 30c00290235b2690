//! `poses`: humanoids in one room, each sending all 55 bones every tick, and seeing all the others.

use crate::{
    replication::Viewers,
    report::{Target, figure, median, verdict},
    rig::{Rig, Work},
};
use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use everzone_protocol::{
    link::SocketId,
    play::{ClientMessage, Encoding},
    pose,
};
use everzone_world::{Pose, Position, Random, Rotation, Transform};

const SECONDS: u64 = 10;
/// Hips, head and hands are tracked in space. The other bones only turn.
const TRACKED: u64 = 4;

/// Every bone swings about all three axes, each by up to 45° and at up to 1.5 Hz.
fn pose_at(player: u64, tick: u64) -> Result<Pose> {
    let mut pose = Pose::default();
    for (bone, transform) in (0..).zip(&mut pose.0) {
        let mut random = Random::keyed([player, bone]);
        let mut swing = |most: f64| {
            let (size, hz, phase) =
                (most * random.fraction(), 1.5 * random.fraction(), random.fraction());
            size * ((hz * tick as f64 / 20.0 + phase) * std::f64::consts::TAU).sin()
        };
        let offset = [(); 3].map(|()| swing(if bone < TRACKED { 0.5 } else { 0.0 }));
        let rotation = Rotation::from_degrees([(); 3].map(|()| swing(45.0)))?;
        *transform = Transform { position: Position::from_metres(offset)?, rotation };
    }
    Ok(pose)
}

pub fn run(players: u64) -> Result<()> {
    let (work, folder) =
        (Work { viewers: players, humanoid: true, ..Work::crowd(0) }, tempfile::tempdir()?);
    let (mut rig, mut viewers) = (Rig::start(&work, folder.path())?, Viewers::new(players));
    let (mut held, mut sent, mut seconds_us) =
        (vec![Pose::default(); players as usize], 0, Vec::new());
    // The first second is for joining.
    for second in 0..=SECONDS {
        let mut cpu_us = 0.0;
        (viewers.bytes, viewers.updates, sent) =
            if second == 1 { (0, 0, 0) } else { (viewers.bytes, viewers.updates, sent) };
        for tick in 20 * second..20 * (second + 1) {
            let mut messages = Vec::new();
            for (player, held) in (0..).zip(&mut held) {
                let data =
                    pose::encode(&std::mem::replace(held, pose_at(player, tick)?), held).into();
                messages.push(Encoding::Cbor.encode(&ClientMessage::Pose { data }));
            }
            sent += messages.iter().map(Vec::len).sum::<usize>();
            let began = ProcessTime::now();
            rig.hear((0..).map(SocketId).zip(&messages))?;
            rig.tick()?;
            cpu_us += began.elapsed().as_secs_f64() * 1e6 / 20.0;
            viewers.receive(&mut rig);
        }
        viewers.read()?;
        seconds_us.push(cpu_us);
    }
    viewers.check(&rig.zone)?;
    let avatar_ticks = (players * 20 * SECONDS) as f64;
    ensure!(viewers.updates as f64 > 54.0 * avatar_ticks * players as f64, "viewers missed bones");
    figure("poses", "CPU µs a tick", median(seconds_us.into_iter().skip(1)));
    figure("poses", "bytes that an avatar sends a tick", sent as f64 / avatar_ticks);
    let bytes = viewers.bytes as f64 / avatar_ticks / players as f64;
    verdict("poses", "bytes an avatar a tick, to each viewer", bytes, Target::AtMost(400.0));
    Ok(())
}
