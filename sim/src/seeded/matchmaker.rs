//! Players and operators who start, enter, leave and end matches while the storm blows.

use crate::{Cluster, Player};
use everzone_protocol::request::{Order, Request};
use everzone_sandbox::{Action, turf::MatchOptions};
use everzone_world::ZoneId;
use fastrand::Rng;
use serde_json::json;

pub(super) const ARENA_M: u32 = 48;
/// No other is started while this many run, so that players meet.
const MATCHES: usize = 2;

/// Sends one action or request about a player who is in `zone`, without waiting.
pub(super) fn arrange(cluster: &mut Cluster, random: &mut Rng, zone: ZoneId, player: Player) {
    let (running, drones) = (cluster.matches(), u32::from(random.u8(..4) == 0));
    let shortest = MatchOptions { warmup_s: 0, round_s: 10, linger_s: 5, ..Default::default() };
    let options = MatchOptions { size_m: ARENA_M, drones, ..shortest };
    let order = |cluster: &mut Cluster, it| _ = cluster.post(zone, cluster.order_for(player, it));
    let starts = running.is_empty() || running.len() < MATCHES && random.u8(..12) == 0;
    match (random.u8(..10), random.choice(running)) {
        (0..3, _) if zone.is_match() => _ = cluster.send(player, json!({"type": "leave_match"})),
        (3..5, _) if zone.is_match() => order(cluster, Order::LeaveMatch),
        (5..8, _) if zone.is_match() => _ = cluster.post(zone, Request::EndMatch),
        _ if zone.is_match() => {}
        (0..8, _) if starts => _ = cluster.send(player, Action::StartMatch { options }),
        _ if starts => {
            let options = json!(options).to_string();
            cluster.post(zone, Request::StartMatch { host: None, options });
        }
        (0..5, Some(id)) => _ = cluster.send(player, Action::JoinMatch { id }),
        (5..8, Some(id)) => order(cluster, Order::EnterMatch(id)),
        (8, Some(id)) => _ = cluster.post(id, Request::EndMatch),
        _ => {}
    }
}
