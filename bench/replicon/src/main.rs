//! The server's cost in bevy_replicon, with real client apps and an exchange in memory.
//!
//! Usage: `peer-replicon MOVERS VIEWERS SIZE_M all|some TICKS`. It prints the median CPU
//! microseconds of a tick, the bytes per update per viewer, and the updates per tick.
//!
//! It is given every advantage that we know of: one component for the whole pose, only the
//! entities that move, and with `some`, cells that never change.

#[path = "../../src/walk.rs"]
mod walk;

use bevy::{platform::collections::HashMap, prelude::*, state::app::StatesPlugin};
use bevy_replicon::{
    prelude::*,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};

/// A torus of cells, of which a viewer sees 3 × 3: a twentieth.
const GRID: [u32; 2] = [15, 12];
const WARM_UP: u64 = 5;

#[derive(Component, Serialize, Deserialize)]
struct Pose([f32; 3], [f32; 4]);

#[derive(Component)]
struct Walker(u64, f32);

#[derive(Resource)]
struct Ground {
    tick: u64,
    size_m: f32,
}

#[derive(Component, Clone, Copy)]
#[component(immutable)]
struct Cell([u32; 2]);

#[derive(Component)]
#[component(immutable)]
struct ViewCentre([u32; 2]);

impl VisibilityFilter for Cell {
    type ClientComponent = ViewCentre;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, centre: Option<&ViewCentre>) -> bool {
        let near = |centre: &ViewCentre, axis: usize| {
            (self.0[axis] + GRID[axis] + 1 - centre.0[axis]) % GRID[axis] <= 2
        };
        centre.is_some_and(|centre| near(centre, 0) && near(centre, 1))
    }
}

fn cell(key: u64) -> [u32; 2] {
    let ([x, _, z], _) = walk::start(key, 1000.0);
    [x as u32 % GRID[0], z as u32 % GRID[1]]
}

fn walk_all(ground: Res<Ground>, mut walkers: Query<(&mut Pose, &mut Walker)>) {
    for (mut pose, mut walker) in &mut walkers {
        let (position, yaw) = walk::step(walker.0, ground.tick, ground.size_m, (pose.0, walker.1));
        let (sin, cos) = (yaw.to_radians() / 2.0).sin_cos();
        (*pose, walker.1) = (Pose(position, [0.0, sin, 0.0, cos]), yaw);
    }
}

#[derive(Resource, Default)]
struct Updates(usize);

fn count_updates(changed: Query<(), Changed<Pose>>, mut updates: ResMut<Updates>) {
    updates.0 = changed.iter().count();
}

fn new_app(filtered: bool) -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        RepliconPlugins.set(ServerPlugin::new(PostUpdate)),
    ));
    app.replicate::<Pose>();
    if filtered {
        app.add_visibility_filter::<Cell>();
    }
    app.finish();
    app
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [movers, viewers, size_m, ticks] = [1, 2, 3, 5].map(|n| args[n].parse::<u64>().unwrap());
    let (filtered, size_m) = (args[4] == "some", size_m as f32);

    let mut server = new_app(filtered);
    server.insert_resource(Ground { tick: 0, size_m }).add_systems(Update, walk_all);
    let mut clients = HashMap::new();
    for viewer in 0..viewers {
        let mut app = new_app(filtered);
        app.init_resource::<Updates>().add_systems(Update, count_updates);
        server.connect_client(&mut app);
        let id = **app.world().resource::<TestClientEntity>();
        if filtered {
            server.world_mut().entity_mut(id).insert(ViewCentre(cell(movers + viewer)));
        }
        clients.insert(id, app);
    }
    for walker in 0..movers {
        let (position, yaw) = walk::start(walker, size_m);
        let parts = (Replicated, Pose(position, [0.0; 4]), Walker(walker, yaw));
        let mut entity = server.world_mut().spawn(parts);
        if filtered {
            entity.insert(Cell(cell(walker)));
        }
    }

    let (mut cpu, mut bytes, mut updates, mut sent) = (Vec::new(), 0, 0, Vec::new());
    for tick in 1..=WARM_UP + ticks {
        // Timed: acks in, movement, replication, and draining the outbox.
        let began = ProcessTime::now();
        server.world_mut().resource_mut::<Ground>().tick = tick;
        server.update();
        sent.extend(server.world_mut().resource_mut::<ServerMessages>().drain_sent());
        cpu.push(began.elapsed());

        for (id, channel, message) in sent.drain(..) {
            bytes += message.len();
            let client = clients.get_mut(&id).unwrap().world_mut();
            client.resource_mut::<ClientMessages>().insert_received(channel, message);
        }
        for (id, app) in &mut clients {
            app.update();
            updates += app.world().resource::<Updates>().0;
            let mut inbox = server.world_mut().resource_mut::<ServerMessages>();
            for (channel, ack) in app.world_mut().resource_mut::<ClientMessages>().drain_sent() {
                inbox.insert_received(*id, channel, ack);
            }
        }
        if tick == WARM_UP {
            (cpu, bytes, updates) = (Vec::new(), 0, 0);
        }
    }
    cpu.sort();
    let median_us = cpu[cpu.len() / 2].as_secs_f64() * 1e6;
    println!("{median_us} {} {}", bytes as f64 / updates as f64, updates as u64 / ticks);
}
