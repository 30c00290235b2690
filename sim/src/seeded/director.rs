//! Operators and hosts who record, seek and resume while the storm blows.

use super::pick;
use crate::{Cluster, Player};
use everzone_protocol::{
    recording::{Command, Control, RecordingStatus, Terms},
    request::{Reply, Request},
};
use everzone_world::{Account, Tick, ZoneId};
use fastrand::Rng;

fn recording(cluster: &Cluster, zone: ZoneId) -> Option<RecordingStatus> {
    cluster.zone(zone)?.recording_status()
}

/// Does something to the recording of the zone that a player is in, without waiting.
pub(super) fn steer(
    cluster: &mut Cluster,
    random: &mut Rng,
    zone: ZoneId,
    (player, account): (Player, Account),
) {
    let Some(status) = recording(cluster, zone) else {
        let terms = Terms {
            host: random.bool().then_some(account),
            watch_only: random.u8(..8) == 0,
            seconds: pick(random, &[None, None, Some(1), Some(2)]),
            memory_mib: None,
        };
        cluster.post(zone, Request::Record(terms));
        return;
    };
    let tick = Tick(random.u64(status.first_tick.0..=status.last_tick.0));
    let [seek, resume, cancel] =
        [Control::Seek(tick), Control::Resume, Control::Cancel].map(Command::Control);
    let playback = Command::Control(Control::Playback(pick(random, &[-3.0, -1.0, 0.5, 2.0])));
    let commands = match (random.u8(..20), status.paused_at) {
        (0..8, Some(_)) => vec![resume],
        (8..11, Some(_)) => vec![cancel],
        (0..6, _) => vec![seek, resume],
        (6..13, _) => vec![seek],
        (13, _) => vec![playback],
        (14..16, _) => vec![Command::View(tick)],
        (16, _) if random.u8(..4) == 0 => vec![Command::Crash],
        _ if zone.is_match() && random.bool() => vec![seek, resume],
        _ => vec![Command::Stop],
    };
    for command in commands {
        match command {
            Command::Control(it) if status.host == Some(account) => cluster.control(player, it),
            _ => _ = cluster.post(zone, Request::Recording(status.id, command)),
        }
    }
}

/// In a healed cluster, takes down every wall and ends every pause.
pub(super) fn wrap_up(cluster: &mut Cluster, random: &mut Rng) {
    // For the commands that are on their way.
    cluster.run_ticks(2);
    for zone in cluster.zone_ids() {
        let is_kept = |it: &RecordingStatus| !it.walled && random.bool();
        let command = match recording(cluster, zone).filter(is_kept) {
            Some(_) => Command::Control(Control::Cancel),
            None => Command::Stop,
        };
        cluster.wait(|it| {
            let Some(status) = recording(it, zone) else { return Ok(()) };
            let reply = it.ask(zone, Request::Recording(status.id, command));
            let is_heard = !matches!(reply, None | Some(Reply::Unavailable(_)));
            is_heard.then_some(()).ok_or(format!("zone {zone} answers {reply:?}"))
        });
    }
}
