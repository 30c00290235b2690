//! Everzone with the sandbox game.

use everzone_sandbox::{Sandbox, bots::Builder};

fn main() -> std::process::ExitCode {
    everzone::main::<Sandbox, _>(|seat| Builder::new(seat).anywhere())
}
