//! Entities go, come back, and regain their fields and places.

use crate::{harness::*, yard::*};
use everzone_protocol::request::Request;
use everzone_world::{AssetId, EntityId};
use serde_json::json;

#[test]
fn undoing_ten_thousand_spawns_and_deaths_twice_raises_no_army() {
    let (mut cluster, ada, bob) = yard(Options::default());
    cluster.play(bob, [Chore::Breed(3)]);
    let victims = flock(&cluster);
    cluster.play(ada, (0..10).map(|_| Chore::Farm(1000)));
    cluster.play(ada, victims.iter().map(|&id| Chore::Kill(id)));
    let job = cluster.undo(by("ada"));
    assert_eq!((job.tally.edits, job.tally.applied), (20_003, 3));
    assert_eq!(cluster.undo(by("ada")).tally.applied, 0);
    assert_eq!(flock(&cluster), victims);
    cluster.redo(&job);
    assert_eq!(cluster.count(SHEEP), 0);
}

#[test]
fn what_was_never_born_is_not_brought_back() {
    let (mut cluster, ada, bob) = yard(Options::default());
    cluster.play(ada, [Chore::Breed(1)]);
    cluster.play(bob, [Chore::Kill(flock(&cluster)[0])]);
    cluster.undo(by("ada"));
    cluster.undo(by("bob"));
    assert_eq!(cluster.count(SHEEP), 0);
}

#[test]
fn an_entity_that_another_has_since_changed_is_spared() {
    let (mut cluster, ada, bob) = yard(Options::default());
    cluster.play(ada, [Chore::Breed(2)]);
    let pet = flock(&cluster)[1];
    cluster.play(bob, [Chore::Name(pet.into(), "dolly".into())]);
    assert_eq!(cluster.undo(by("ada")).tally.conflicts, [conflict(pet, "bob")]);
    assert_eq!(flock(&cluster), [pet]);
}

#[test]
fn an_entity_regains_its_name_and_place_from_another_zone_even_if_it_died_there() {
    for dies in [false, true] {
        let (mut cluster, ada, bob) = yard(Options::default());
        cluster.play(bob, [Chore::Breed(1)]);
        let pet = flock(&cluster)[0];
        let name = |name: &str| Chore::Name(pet.into(), name.into());
        cluster.play(bob, [name("dolly")]);
        cluster.play(ada, [name("lunch"), Chore::Throw(pet, AFAR)]);
        cluster.teleport(ada, AFAR);
        cluster.play(ada, [name("dinner")].into_iter().chain(dies.then_some(Chore::Kill(pet))));
        cluster.settle();
        let state = |cluster: &Cluster| {
            let (_, pet) = cluster.entity(pet)?;
            Some((pet.contents.get(NAME)?, pet.position().to_array()))
        };
        let griefed = state(&cluster);
        let job = cluster.undo(by("ada"));
        assert_eq!(state(&cluster), Some(("dolly".into(), BORDER)));
        cluster.redo(&job);
        assert_eq!(state(&cluster), griefed);
    }
}

#[test]
fn scenery_comes_back() {
    let (mut cluster, ada, _) = yard(Options::default());
    let (id, prop) = (EntityId(3), cluster.entity(EntityId(3)).unwrap().1.clone());
    cluster.teleport(ada, prop.position());
    cluster.play(ada, [Chore::Kill(id)]);
    cluster.undo(by("ada"));
    cluster.restart_all();
    assert_eq!(cluster.entity(id).map(|(_, it)| it), Some(&prop));
}

#[test]
fn an_instance_of_an_asset_goes_and_comes_back() {
    let (mut cluster, ada, _) = sandbox();
    let (asset, instance) = (AssetId::of(b"a statue"), Name::new("instance"));
    cluster.ask(cluster.map().keeper(asset), Request::PutAsset(asset, b"a statue"[..].into()));
    let action = json!({"type": "instance_asset", "asset": asset.to_string(), "position": AFAR});
    cluster.play(ada, [action]);
    cluster.settle();
    let made = cluster.digests();
    let job = cluster.undo(by("ada"));
    assert_eq!(cluster.count(instance), 0);
    cluster.redo(&job);
    assert_eq!((cluster.count(instance), cluster.digests()), (1, made));
}
