//! A game, with what goes around it.

use everzone_client::{
    Replica, Welcome,
    bots::{self, Bot, Decision, Options, Report, Seat},
};
use everzone_gateway::Pages;
use everzone_world::Game;
use futures_util::{FutureExt, future::LocalBoxFuture};
use std::{marker::PhantomData, process::ExitCode};

/// Plays with a game's bots until the options say, or the future ends.
pub(crate) type Bots =
    Box<dyn FnOnce(Options, LocalBoxFuture<'static, ()>) -> LocalBoxFuture<'static, Report>>;

/// The whole program for the game `G`: the cluster, the console and every command.
///
/// ```no_run
/// # use everzone_sandbox::Sandbox as MyGame;
/// fn main() -> std::process::ExitCode {
///     everzone::App::<MyGame>::new().run()
/// }
/// ```
#[must_use]
pub struct App<G> {
    pub(crate) pages: Pages,
    pub(crate) bots: Bots,
    game: PhantomData<G>,
}

impl<G: Game> Default for App<G> {
    fn default() -> Self {
        Self { pages: Pages::default(), bots: erase(|_| Bystander), game: PhantomData }
    }
}

impl<G: Game> App<G> {
    /// With no page but the console, and bots that join and stand still.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves the game's own files from `/`. See [`pages!`](crate::pages).
    pub fn pages(self, pages: Pages) -> Self {
        Self { pages, ..self }
    }

    /// Has `make` make each simulated player.
    pub fn bots<B: Bot>(self, make: impl FnMut(Seat) -> B + 'static) -> Self {
        Self { bots: erase(make), ..self }
    }

    /// Does what the command line says, which by default is to run the cluster.
    pub fn run(self) -> ExitCode {
        crate::cli::main(self)
    }
}

fn erase<B: Bot>(make: impl FnMut(Seat) -> B + 'static) -> Bots {
    Box::new(|options, stop| bots::run_until(options, make, stop).map(|ran| ran.0).boxed_local())
}

struct Bystander;

impl Bot for Bystander {
    type Action = ();
    type Input = ();

    fn decide(&mut self, _: &Welcome, _: &Replica) -> Decision<(), ()> {
        Decision { action: None, input: None }
    }
}

/// The [`Pages`] in a folder beside `Cargo.toml`, as in `pages!("web")`.
///
/// `index.html` is served at `/`. The engine's own paths, such as `/everzone.js`, come first.
#[macro_export]
macro_rules! pages {
    ($folder:tt) => {{
        #[derive($crate::rust_embed::Embed)]
        #[folder = $folder]
        #[crate_path = "everzone::rust_embed"]
        struct Folder;
        $crate::Pages::of::<Folder>()
    }};
}
