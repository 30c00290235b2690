//! What must hold of each of Everzone's parsers, whatever bytes it is given.
//!
//! Each check is written once. `cargo test` gives it seeded mutations of valid input, and
//! `fuzz/run` gives it to libFuzzer.

mod journal;
mod links;
mod messages;
mod mutations;
mod playing;
mod text;
mod tokens;
mod traffic;

pub use mutations::mutate;

use std::{env, fs, path::PathBuf, sync::LazyLock};

/// What a byte of input may cost in memory, since one can stand for a whole struct.
const BYTES_PER_BYTE: u64 = 1024;
const MIB: u64 = 1 << 20;

/// One way in for bytes.
pub struct Parser {
    pub name: &'static str,
    /// Valid input.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Says whether the input was taken, and panics if something does not hold.
    read: fn(&[u8]) -> bool,
    /// The memory that it may need whatever the input's length.
    base_bytes: u64,
}

macro_rules! parsers {
    ($($name:ident: $seeds:path, $read:path, $base_bytes:expr;)*) => {
        pub static PARSERS: &[Parser] = &[$(
            Parser { name: stringify!($name), seeds: $seeds, read: $read, base_bytes: $base_bytes },
        )*];
    };
}

parsers! {
    client_message: messages::from_clients, messages::read_client, MIB;
    server_message: messages::from_servers, messages::read_server, MIB;
    motion: messages::motions, messages::read_motion, MIB;
    pose: messages::poses, messages::read_pose, MIB;
    action: playing::values, playing::act, 4 * MIB;
    session: playing::sessions, playing::play, 32 * MIB;
    handshake: links::handshakes, links::shake, MIB;
    framing: links::streams, links::read_stream, links::FRAME_BYTES + MIB;
    batch: links::batches, links::read_batch, 2 * MIB;
    journal: journal::rows, journal::read_row, 80 * MIB;
    filter: text::filters, text::read_filter, 4 * MIB;
    cursor: text::cursors, text::read_cursor, 4 * MIB;
    word: text::words, text::read_word, MIB;
    token: tokens::tokens, tokens::join, MIB;
}

impl Parser {
    pub fn named(name: &str) -> &'static Self {
        PARSERS.iter().find(|it| it.name == name).unwrap_or_else(|| {
            panic!("choose a parser from {:?}", Vec::from_iter(PARSERS.iter().map(|it| it.name)))
        })
    }

    /// Says whether the input was taken. Panics if the parser does, or if it allocates too much.
    pub fn check(&self, input: &[u8]) -> bool {
        let mut is_taken = false;
        let peak = allocation_counter::measure(|| is_taken = (self.read)(input)).bytes_max;
        let len = input.len() as u64;
        assert!(peak <= self.base_bytes + BYTES_PER_BYTE * len, "{len} bytes took {peak}");
        is_taken
    }
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; start this with fuzz/run"))
}

static CHOSEN: LazyLock<&Parser> = LazyLock::new(|| Parser::named(&setting("FUZZ_PARSER")));

/// Writes libFuzzer's first corpus, and its dictionary.
pub fn sow() {
    let folder = PathBuf::from(setting("FUZZ_FOLDER"));
    for (number, seed) in (CHOSEN.seeds)().into_iter().enumerate() {
        fs::write(folder.join(format!("corpus/seed-{number}")), seed).unwrap();
    }
    let line = |word: &[u8]| {
        format!("\"{}\"\n", String::from_iter(word.iter().map(|byte| format!("\\x{byte:02x}"))))
    };
    let words = mutations::NUMERALS.iter().map(|it| it.as_bytes()).chain(mutations::WORDS);
    fs::write(folder.join("dictionary"), String::from_iter(words.map(line))).unwrap();
}

/// Checks one of libFuzzer's inputs.
pub fn fuzz(input: &[u8]) {
    CHOSEN.check(input);
}
