//! Runs the game's own binary.

use everzone::client::{Client, Encoding, Error, Login};
use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
};

pub fn command(version: u32, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clumsy"));
    command.args(args.split(' ')).env("CLUMSY_VERSION", version.to_string());
    command
}

/// Its output, or its errors if it failed.
pub fn run(folder: impl AsRef<Path>, version: u32, args: &str) -> Result<String, String> {
    let output = command(version, args).current_dir(folder).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(out) } else { Err(errors) }
}

pub fn url_in(banner: &str) -> Option<String> {
    banner.split(' ').find(|word| word.starts_with("http://")).map(String::from)
}

pub async fn ada(url: &str) -> Result<Client, Error> {
    let login = Login::Guest { name: "ada".into(), claim: "a".repeat(32) };
    Client::connect(url, login, Encoding::Cbor).await
}

pub struct Server(pub Child, pub String);

impl Server {
    pub fn up(folder: impl AsRef<Path>, version: u32) -> Self {
        Self::start(command(version, "up").current_dir(folder))
    }

    /// Its URL is empty if it would not start.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut banner = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut banner).unwrap();
        Self(child, url_in(&banner).unwrap_or_default())
    }

    pub async fn ada(&self) -> Client {
        ada(&self.1).await.unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
