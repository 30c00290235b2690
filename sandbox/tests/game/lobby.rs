use crate::{stage::FLAT, turf::Match};
use everzone_sandbox::{
    Invitation, STARTS, STARTS_WINDOW_S, Sandbox, names::INVITATION, turf::MatchOptions,
};
use everzone_world::{Data, Name, Outcome, ReplayCheck, To, Wish, ZoneId};
use serde_json::json;

#[track_caller]
fn assert_refused(outcome: Outcome, expected: &str) {
    let reason = outcome.unwrap_err().to_string();
    assert!(reason.contains(expected), "{reason}");
}

#[test]
fn a_player_starts_a_match_as_its_host_and_another_joins_it() {
    let mut check = ReplayCheck::open_world::<Sandbox>(FLAT).unwrap();
    let [ada, bob] = ["Ada", "Bob"].map(|name| check.join(name));
    let start = |teams| json!({"type": "start_match", "options": {"teams": teams}});
    assert_refused(check.act(ada, start(9)), "teams is a whole number from 2 to 4");
    assert_refused(check.act(bob, json!({"type": "join_match", "match": 0})), "no match 0");
    check.act(ada, start(3)).unwrap();
    check.act(bob, json!({"type": "join_match", "match": 256})).unwrap();
    let options = serde_json::to_string(&MatchOptions { teams: 3, ..Default::default() }).unwrap();
    let id = ZoneId(256);
    let data = Data::encode(&Invitation { host: Name::new("Ada"), id }, 99).unwrap();
    let expected = [
        Wish::StartMatch { id, host: "ada".parse().ok(), options },
        Wish::Tell { to: To::Everyone, name: INVITATION, data },
        Wish::EnterMatch { player: ada, id },
        Wish::EnterMatch { player: bob, id },
    ];
    assert_eq!(check.wishes().cloned().collect::<Vec<_>>(), expected);
}

#[test]
fn one_player_cannot_start_matches_without_end() {
    let mut check = ReplayCheck::open_world::<Sandbox>(FLAT).unwrap();
    let ([ada, bob], start) =
        (["ada", "bob"].map(|it| check.join(it)), json!({"type": "start_match"}));
    let free_at = check.world().time() + 1 + STARTS_WINDOW_S * 20;
    (0..STARTS).for_each(|_| check.act(ada, &start).unwrap());
    assert_refused(check.act(ada, &start), "3 matches in 600 s: try again in 600 s");
    check.act(bob, &start).unwrap();
    check.step(free_at - 2 - check.world().time());
    assert_refused(check.act(ada, &start), "try again in 1 s");
    check.act(ada, &start).unwrap();
}

#[test]
fn no_match_is_started_or_joined_from_inside_one() {
    let Match { mut check, ada, .. } = Match::new(FLAT, json!({}));
    for action in [json!({"type": "start_match"}), json!({"type": "join_match", "match": 512})] {
        assert_refused(check.act(ada, action), "cannot be done in a match");
    }
}
