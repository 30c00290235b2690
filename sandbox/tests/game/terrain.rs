use crate::stage::{FLAT, Stage};
use everzone_sandbox::{Config, Terrain, names::*};
use serde_json::{from_value, json};
use std::collections::BTreeSet;

#[test]
fn hills_vary_with_the_seed_and_never_rise_by_more_than_a_step() {
    let profile = |seed, z| (0..512).map(|x| Terrain::Hills.height(seed, x, z)).collect::<Vec<_>>();
    assert_ne!(profile(1, 0), profile(2, 0));
    assert!(BTreeSet::from_iter(profile(1, 0)).len() > 4);
    for z in 0..128 {
        let (row, next) = (profile(1, z), profile(1, z + 1));
        assert!(
            row.iter().zip(&row[1..]).chain(row.iter().zip(&next)).all(|(a, b)| (a - b).abs() <= 1)
        );
    }
}

#[test]
fn players_and_scenery_stand_on_the_ground() {
    for (config, bones, bedrock) in [(Config::default(), 55, STONE), (FLAT, 0, DIRT)] {
        let mut stage = Stage::with(config, |plan| plan.static_entities = 100);
        (0..10).for_each(|nth| _ = stage.join(&format!("guest {nth}")));
        let cells = stage.world.loaded_chunks().into_iter();
        let all: Vec<_> = cells.flat_map(|cell| stage.world.in_cell(cell)).collect();
        assert_eq!(all.len(), 111);
        for (_, entity) in all {
            let under = |y| stage.block(entity.transform.position.block().offset([0, y, 0]).0);
            assert_eq!([0, -1, -9].map(under), [AIR, DIRT, bedrock], "{entity:?}");
        }
        assert_eq!(stage.player().bones, bones);
    }
}

#[test]
fn the_config_has_defaults_and_names_an_unknown_key() {
    assert_eq!(from_value::<Config>(json!({})).unwrap(), Config::default());
    assert_eq!(from_value::<Config>(json!({"terrain": "flat", "humanoid": false})).unwrap(), FLAT);
    assert!(from_value::<Config>(json!({"terain": 1})).unwrap_err().to_string().contains("terain"));
}
