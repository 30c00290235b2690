//! Seeded mutations of valid input, for every parser. `FUZZ_ROUNDS=100` runs a hundred times as many.

use everzone_fuzz::{PARSERS, Parser, mutate};
use fastrand::Rng;
use serde_json::{Value, json};
use std::panic::catch_unwind;

fn check(parser: &Parser, input: &[u8]) -> bool {
    catch_unwind(|| parser.check(input))
        .unwrap_or_else(|_| panic!("{} failed on b\"{}\"", parser.name, input.escape_ascii()))
}

fn survives(name: &str, cases: usize) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1, |it| it.parse().unwrap());
    let (parser, mut random, cases) = (Parser::named(name), Rng::with_seed(1), cases * rounds);
    let seeds = (parser.seeds)();
    for seed in &seeds {
        assert!(check(parser, seed), "b\"{}\" was refused", seed.escape_ascii());
    }
    let taken = (0..cases).filter(|_| check(parser, &mutate(&seeds, &mut random))).count();
    // Otherwise the mutations do not reach the parser, or do not get past its first line.
    assert!(0 < taken && taken < cases, "{taken} of {cases} were taken");
}

macro_rules! mutations {
    ($($name:ident: $cases:literal,)*) => {
        $(#[test] fn $name() { survives(stringify!($name), $cases) })*

        #[test]
        fn every_parser_has_a_test() {
            assert_eq!(Vec::from_iter(PARSERS.iter().map(|it| it.name)), [$(stringify!($name)),*]);
        }
    };
}

mutations! {
    client_message: 10_000,
    server_message: 5000,
    motion: 5000,
    pose: 5000,
    action: 2000,
    session: 150,
    handshake: 2000,
    framing: 2000,
    batch: 5000,
    journal: 1500,
    filter: 3000,
    cursor: 3000,
    word: 10_000,
    token: 2000,
}

/// Whatever depth is taken, the check requires that a game which keeps the value can show it.
#[test]
fn a_value_may_be_nested_64_deep() {
    for depth in 0..200 {
        let [open, close] = ["[", "]"].map(|it| it.repeat(depth));
        let json = format!(r#"{{"type":"input","seq":1,"input":{open}0{close}}}"#);
        let cbor = [b"\xa3\x64type\x66action\x62id\x01\x66action", &vec![0x81; depth][..], &[0]];
        for message in [json.into_bytes(), cbor.concat()] {
            assert_eq!(check(Parser::named("client_message"), &message), depth <= 64, "{depth}");
        }
    }
}

#[test]
fn counts_that_could_each_be_true_but_not_together_reserve_nothing() {
    let message = [&b"\xa1\x61a"[..], &b"\x99\x04\x00".repeat(120), &[0; 1024]].concat();
    assert!(!check(Parser::named("client_message"), &message));
}

#[test]
fn a_replica_refuses_a_view_or_a_block_that_no_world_has() {
    let view = |x: i32, radius: i32| json!({"type": "view", "centre": [x, 0], "radius": radius});
    let block = |y: i32| {
        let change = json!({"type": "block", "at": [1, y, 1], "block": "stone"});
        json!({"type": "changes", "zone": 0, "cell": [0, 0], "changes": [change]})
    };
    let is_taken = |it: Value| check(Parser::named("server_message"), it.to_string().as_bytes());
    assert_eq!([view(4095, 16), block(191), block(-64)].map(is_taken), [true; 3]);
    let absurd = [view(0, 17), view(0, -1), view(i32::MIN, 1), block(192), block(i32::MAX)];
    assert_eq!(absurd.map(is_taken), [false; 5]);
}

#[test]
fn a_page_of_history_that_claims_a_terabyte_is_damage() {
    const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
    let journal = Parser::named("journal");
    let page = (journal.seeds)().into_iter().find(|seed| seed[1..].starts_with(ZSTD)).unwrap();
    let forged = [&page[..1], ZSTD, b"\xc0\x00", &(1u64 << 40).to_le_bytes(), b"\x01\0\0"];
    assert!(!check(journal, &forged.concat()));
}

/// Too many of a journal's bytes are names and hashes for chance to find each index among them.
#[test]
fn any_small_number_in_a_journal_may_be_wrong() {
    let journal = Parser::named("journal");
    for seed in (journal.seeds)().into_iter().filter(|seed| seed.len() < 200) {
        for at in (1..seed.len()).filter(|&at| seed[at] < 8) {
            // A list that is emptied shifts all that follows, unless it comes at the end.
            let wrong = if seed[at] > 0 && at + 8 > seed.len() { &[0, 127][..] } else { &[127] };
            for &byte in wrong {
                check(journal, &[&seed[..at], &[byte], &seed[at + 1..]].concat());
            }
        }
    }
}
