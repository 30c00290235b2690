//! Everzone with the sandbox game.

use everzone::{App, Pages};
use everzone_sandbox::{Sandbox, Web, bots::Builder};

fn main() -> std::process::ExitCode {
    App::<Sandbox>::new().pages(Pages::of::<Web>()).bots(|seat| Builder::new(seat).anywhere()).run()
}
