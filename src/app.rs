//! A game, with what goes around it.

use everzone_client::{
    Replica, Welcome,
    bots::{AnyBot, Bot, Decision, Seat},
};
use everzone_gateway::Pages;
use everzone_world::Game;
use std::{marker::PhantomData, process::ExitCode};

/// Makes the game's bot for a seat.
pub(crate) type Bots = Box<dyn FnMut(Seat) -> AnyBot>;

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
        Self {
            pages: Pages::default(),
            bots: Box::new(|_| AnyBot::new(Bystander)),
            game: PhantomData,
        }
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
    pub fn bots<B: Bot>(self, mut make: impl FnMut(Seat) -> B + 'static) -> Self {
        Self { bots: Box::new(move |seat| AnyBot::new(make(seat))), ..self }
    }

    /// Does what the command line says, which by default is to run the cluster.
    pub fn run(self) -> ExitCode {
        crate::cli::main(self)
    }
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
