//! A server in a process of its own.

use anyhow::{Context, Result, ensure};
use std::{
    fs,
    io::{BufRead, BufReader},
    net::SocketAddr,
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
};

/// Builds the shipped binary, and says where it is. With this package beside it, the
/// dependencies keep the features that they were just built with. `EVERZONE_BINARY` names
/// another to measure.
pub fn everzone() -> Result<PathBuf> {
    if let Some(binary) = std::env::var_os("EVERZONE_BINARY") {
        return Ok(std::path::absolute(binary)?);
    }
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--release", "--quiet", "-p", "everzone", "-p", "everzone-bench"]);
    ensure!(build.current_dir(env!("CARGO_MANIFEST_DIR")).status()?.success(), "the build failed");
    Ok(std::env::current_exe()?.with_file_name("everzone"))
}

pub fn up_args(folder: &Path, config: &str) -> Result<Vec<String>> {
    let file = folder.join("cluster.toml");
    fs::write(&file, config)?;
    let paths = [("config", &*file), ("data", folder)];
    let paths = paths.map(|(flag, path)| format!("--{flag}={}", path.display()));
    Ok(paths.into_iter().chain(["--listen=127.0.0.1:0".into()]).collect())
}

/// Killed when dropped.
pub struct Server {
    child: Child,
    pub address: SocketAddr,
    _stdout: BufReader<ChildStdout>,
}

impl Server {
    /// Waits for the first line of output, which has the address.
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.env("EVERZONE_LOG", "warn").stdout(Stdio::piped()).spawn()?;
        let (mut stdout, mut line) =
            (BufReader::new(child.stdout.take().context("no stdout")?), String::new());
        stdout.read_line(&mut line)?;
        let url = line.split_whitespace().find_map(|word| word.strip_prefix("http://"));
        Ok(Self {
            child,
            address: url.context("the server did not start")?.parse()?,
            _stdout: stdout,
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Over all of its threads, in the kernel and out of it.
    pub fn cpu_seconds(&self) -> Result<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id()))?;
        let stats =
            threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("schedstat")).ok());
        Ok(stats.filter_map(|it| it.split(' ').next()?.parse::<f64>().ok()).sum::<f64>() / 1e9)
    }

    pub fn resident_kib(&self) -> Result<f64> {
        self.memory_kib("VmRSS:")
    }

    pub fn peak_kib(&self) -> Result<f64> {
        self.memory_kib("VmHWM:")
    }

    fn memory_kib(&self, key: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix(key)).context("it has died")?;
        Ok(line.trim_end_matches("kB").trim().parse()?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
