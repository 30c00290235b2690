//! Everzone with the sandbox game.

use everzone::{App, Pages};
use everzone_sandbox::{Sandbox, Web, bots};

fn main() -> std::process::ExitCode {
    App::<Sandbox>::new().pages(Pages::of::<Web>()).bots(bots::for_seat).run()
}
