use crate::stage::{FLAT, Stage};
use everzone_sandbox::names::*;

const EAST: [f64; 2] = [1.0, 0.0];
const STILL: [f64; 2] = [0.0, 0.0];
/// Half a body's width, in whole steps of position.
const SHOULDER: f64 = 307.0 / 1024.0;

#[test]
fn a_player_walks_at_five_metres_a_second_at_most_and_faces_the_way() {
    let mut stage = Stage::flat();
    assert_eq!(stage.walk(EAST, 20), [21.0, 1.0, 16.0]);
    assert_eq!(stage.walk(STILL, 20), [21.0, 1.0, 16.0]);
    assert_eq!(stage.player().transform.rotation.degrees(), [90.0, 0.0, 0.0]);
    assert_eq!(stage.walk([0.0, -0.5], 20), [21.0, 1.0, 13.5]);
    let [x, _, z] = stage.walk([f64::MIN, f64::MAX], 20);
    assert!(((x - 21.0).hypot(z - 13.5) - 5.0).abs() < 0.01, "{x}, {z}");
}

#[test]
fn a_player_stops_at_the_worlds_edge() {
    assert_eq!(Stage::flat().walk([1.0, -1.0], 200), [32.0 - SHOULDER, 1.0, SHOULDER]);
}

#[test]
fn a_player_climbs_one_block_and_comes_down_but_stops_at_two_at_any_tick_rate() {
    for tick_hz in [1, 20, 60] {
        let mut stage = Stage::with(FLAT, |plan| plan.tick_hz = tick_hz);
        stage.set(STONE, [[20, 1, 16], [21, 1, 16], [28, 1, 16], [28, 2, 16]]);
        assert_eq!(stage.walk(EAST, tick_hz)[1], 2.0);
        let [x, y, _] = stage.walk(EAST, 3 * tick_hz);
        assert_eq!([x.floor(), y], [27.0, 1.0]);
    }
}

#[test]
fn a_player_wades_through_water_and_fire() {
    let mut stage = Stage::flat();
    stage.set(WATER, [[18, 1, 16], [18, 2, 16]]);
    stage.set(FIRE, [[19, 1, 16], [19, 2, 16]]);
    assert_eq!(stage.walk(EAST, 20), [21.0, 1.0, 16.0]);
}

#[test]
fn a_player_falls_to_the_ground_or_the_worlds_floor_and_rises_out_of_blocks() {
    let mut stage = Stage::flat();
    stage.teleport([16.5, 9.3, 16.5]);
    assert_eq!(stage.walk(STILL, 40)[1], 1.0);
    stage.set(STONE, (1..=3).map(|y| [16, y, 16]));
    assert_eq!(stage.walk(STILL, 5)[1], 4.0);
    stage.set(AIR, (-64..=3).map(|y| [16, y, 16]));
    assert_eq!(stage.walk(STILL, 200)[1], -64.0);
}
