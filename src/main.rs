//! Everzone with the sandbox game.

use everzone::{App, Pages};
use everzone_sandbox::{Sandbox, Web, bots::SandboxBot};

fn main() -> std::process::ExitCode {
    App::<Sandbox>::new().pages(Pages::of::<Web>()).bots(SandboxBot::new).run()
}
