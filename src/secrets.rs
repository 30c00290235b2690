//! The admin token, the link secret and the backend's secret. None has a default.

use crate::data::exists;
use anyhow::{Result, anyhow, ensure};
use everzone_gateway::JwtKey;
use everzone_journal::sync_path;
use std::{
    env, fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

pub(crate) struct Secret {
    variable: &'static str,
    file: &'static str,
}

pub(crate) const BOTS_SECRET: Secret =
    Secret { variable: "EVERZONE_BOTS_SECRET", file: "bots-secret" };
pub(crate) const ADMIN_TOKEN: Secret =
    Secret { variable: "EVERZONE_ADMIN_TOKEN", file: "admin-token" };
pub(crate) const LINK_SECRET: Secret = Secret { variable: "EVERZONE_SECRET", file: "link-secret" };

/// Never made, because the game's backend must have it too.
const JWT_SECRET: Secret = Secret { variable: "EVERZONE_JWT_SECRET", file: "jwt-secret" };

/// What checks the tokens that the game's backend signs, if there is a backend.
pub(crate) fn jwt_key(data: &Path, guests: bool) -> Result<Option<JwtKey>> {
    let Secret { variable, file } = JWT_SECRET;
    if !JWT_SECRET.is_given(data)? {
        ensure!(
            guests,
            "gateway.guests is false, so nobody could join. Set {variable}, or write secrets/{file} in the data folder"
        );
        return Ok(None);
    }
    let (secret, least) = (JWT_SECRET.read(data)?, JwtKey::LEAST_BYTES);
    ensure!(
        secret.len() >= least,
        "{variable}, or secrets/{file}, must be at least {least} characters; `openssl rand -hex 32` makes one"
    );
    Ok(Some(JwtKey::new(&secret)))
}

impl Secret {
    /// Its file, unless its variable overrides that.
    fn path(&self, data: &Path) -> Option<PathBuf> {
        env::var_os(self.variable).is_none().then(|| data.join("secrets").join(self.file))
    }

    fn is_given(&self, data: &Path) -> Result<bool> {
        self.path(data).map_or(Ok(true), |path| exists(&path))
    }

    /// Refuses a bad variable or file without making anything, so that it can come first.
    pub fn check(&self, data: &Path) -> Result<()> {
        if self.is_given(data)? {
            self.read(data)?;
        }
        Ok(())
    }

    /// For commands that only read: they must not leave a secret that no server knows.
    pub fn existing(&self, data: &Path) -> Result<String> {
        if let Some(path) = self.path(data) {
            ensure!(
                path.try_exists().unwrap_or(true),
                "there is no {} yet. Start the server first, name its folder with --data, or set {}",
                path.display(),
                self.variable
            );
        }
        self.read(data)
    }

    /// Makes it if there is none.
    pub fn get(&self, data: &Path) -> Result<String> {
        self.fetch(data, read_or_make)
    }

    fn read(&self, data: &Path) -> Result<String> {
        self.fetch(data, |path| fs::read_to_string(path))
    }

    fn fetch(&self, data: &Path, read: fn(&Path) -> io::Result<String>) -> Result<String> {
        let (source, text) = match self.path(data) {
            None => (self.variable.into(), env::var(self.variable).map_err(io::Error::other)),
            Some(path) => (path.display().to_string(), read(&path)),
        };
        let advice = |error| {
            anyhow!(
                "cannot read or make {source}: {error}. Check the folder's permissions, or choose another with --data"
            )
        };
        let secret = text.map_err(advice)?.trim().to_owned();
        ensure!(!secret.is_empty(), "{source} is empty; remove it to have a secret made");
        ensure!(
            secret.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' '),
            "{source} must be one line of plain ASCII"
        );
        Ok(secret)
    }
}

/// Processes that share the folder may start together. One's file wins, whole, and all read it.
fn read_or_make(path: &Path) -> io::Result<String> {
    let folder = path.parent().expect("a secret is in a folder");
    if !path.try_exists()? {
        fs::create_dir_all(folder)?;
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        // Only its owner can read a temporary file.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", hex::encode(random))?;
        draft.as_file().sync_all()?;
        if let Err(failed) = draft.persist_noclobber(path)
            && failed.error.kind() != ErrorKind::AlreadyExists
        {
            return Err(failed.error);
        }
    }
    sync_path(folder)?;
    fs::read_to_string(path)
}
