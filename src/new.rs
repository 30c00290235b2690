//! The `new` command: a project that runs. Its game is the first example.

use crate::{compose, config::Zones};
use anyhow::{Context, Result, ensure};
use clap::Args;
use std::{
    fs,
    path::{Path, PathBuf},
};
use toml::{Table, Value};

/// Where each goes in the project, and its text.
const FILES: [(&str, &str); 12] = [
    ("Cargo.toml", include_str!("new/Cargo.toml.in")),
    ("README.md", include_str!("new/README.md.in")),
    ("build.rs", include_str!("new/build.rs.in")),
    ("cluster.toml", include_str!("new/cluster.toml.in")),
    ("src/main.rs", include_str!("new/main.rs.in")),
    ("src/tests.rs", include_str!("new/tests.rs.in")),
    ("web/index.html", include_str!("new/index.html")),
    ("web/game.js", include_str!("new/game.js")),
    ("web/view.js", include_str!("new/view.js")),
    ("web/view.css", include_str!("new/view.css")),
    (".gitignore", "/target\n/data\n"),
    (".dockerignore", "/target\n/data\n/.git\n"),
];

/// Cargo refuses these for a program, or they are among its dependencies.
const TAKEN: [&str; 7] = ["everzone", "serde", "test", "build", "deps", "examples", "incremental"];

#[derive(Args)]
pub(crate) struct New {
    /// The folder to make. Its last part names the game
    name: PathBuf,
    /// Takes Everzone from a Git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Takes Everzone from a folder [default: the checkout that this was built from, or else the registry]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

impl New {
    fn game(&self) -> Result<&str> {
        let name = self.name.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_plain = |it: char| matches!(it, 'a'..='z' | '0'..='9' | '-' | '_');
        ensure!(
            name.starts_with(|it: char| it.is_ascii_lowercase())
                && name.chars().all(is_plain)
                && name.len() <= 64,
            "{name:?} cannot name a game: use up to 64 small letters, digits, - and _, and begin with a letter"
        );
        ensure!(!TAKEN.contains(&name), "{name:?} cannot name a game, because Cargo uses it");
        Ok(name)
    }

    /// A key of the dependency, and its value.
    fn source(&self) -> Result<(&'static str, String)> {
        let is_checkout = |path: &Path| path.join("world/Cargo.toml").exists();
        let checkout = Some(Path::new(env!("CARGO_MANIFEST_DIR"))).filter(|it| is_checkout(it));
        Ok(match (&self.git, self.path.as_deref().or(checkout)) {
            (Some(url), _) => ("git", url.clone()),
            (None, Some(path)) => {
                ensure!(is_checkout(path), "{} is not a checkout of Everzone", path.display());
                ("path", std::path::absolute(path)?.display().to_string())
            }
            (None, None) => ("version", env!("CARGO_PKG_VERSION").into()),
        })
    }

    pub fn run(&self) -> Result<()> {
        let (game, (key, source), folder) = (self.game()?, self.source()?, self.name.display());
        let is_free =
            !self.name.exists() || fs::read_dir(&self.name).is_ok_and(|mut it| it.next().is_none());
        ensure!(is_free, "{folder} exists already; choose another name");
        let dependency = Value::from(Table::from_iter([(key.into(), source.into())])).to_string();
        let image = include_str!("../Dockerfile");
        let last_stage = &image[image.rfind("\nFROM ").expect("it has stages") + 1..];
        let dockerfile = format!("{}{last_stage}", include_str!("new/Dockerfile.in"));
        let compose = compose::file(game, Zones::default().count, 1);
        for (path, text) in FILES
            .into_iter()
            .chain([("Dockerfile", &*dockerfile), ("docker-compose.yml", &compose)])
        {
            let text = text.replace("\"gems\"", "\"{name}\"").replace(">gems<", ">{name}<");
            let (path, text) = (
                self.name.join(path),
                text.replace("{name}", game).replace("{everzone}", &dependency),
            );
            fs::create_dir_all(path.parent().expect("it is in the project"))
                .and_then(|()| fs::write(&path, text))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        println!("Made {game}. To play it:\n  cd {folder}\n  cargo run");
        if key == "path" {
            println!(
                "It takes Everzone from a folder, which a Docker build cannot see. For that, use --git."
            );
        }
        Ok(())
    }
}
