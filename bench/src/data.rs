//! `data`: backup, restore, verify and reshard by the shipped binary, beside copying the files.

use crate::{
    edits::{CONFIG, Editor},
    report::{figure, median},
    server::{Server, everzone},
};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

const RUNS: usize = 3;
const PLAY: &str = "8s";

struct World {
    binary: PathBuf,
    folder: tempfile::TempDir,
}

impl World {
    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(args.split(' ')).current_dir(&self.folder).env("EVERZONE_LOG", "warn");
        command
    }

    /// Gives its seconds and its output.
    fn run(&self, args: &str) -> Result<(f64, Vec<u8>)> {
        let (began, output) = (Instant::now(), self.command(args).output()?);
        ensure!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        Ok((began.elapsed().as_secs_f64(), output.stdout))
    }

    /// The median seconds of a command that makes a folder.
    fn time(&self, args: &str, made: &str) -> Result<f64> {
        let run = |_| {
            _ = fs::remove_dir_all(self.path(made));
            Ok(self.run(args)?.0)
        };
        Ok(median((0..RUNS).map(run).collect::<Result<Vec<_>>>()?))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn set_zones(&self, count: u32) -> Result<()> {
        let config = CONFIG.replace("count = 1", &format!("count = {count}"));
        Ok(fs::write(self.path("cluster.toml"), config.replace("slots = 2000", "slots = 8000"))?)
    }

    fn holdings(&self, data: &str) -> Result<(f64, Value)> {
        let (seconds, output) = self.run(&format!("verify --json --data {data}"))?;
        Ok((seconds, serde_json::from_slice::<Value>(&output)?["world"].take()))
    }

    /// The p99 and the longest time to an ack that 50 bots see, while `meanwhile` runs again and again.
    fn play(&self, url: &str, mut meanwhile: impl FnMut() -> Result<()>) -> Result<[f64; 2]> {
        let args = format!("bots --url {url} --count 50 --duration {PLAY} --json");
        let mut bots = self.command(&args).stdout(Stdio::piped()).spawn()?;
        while bots.try_wait()?.is_none() {
            meanwhile()?;
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        let report: Value = serde_json::from_slice(&bots.wait_with_output()?.stdout)?;
        let ms = |key: &str| report["ack_ms"][key].as_f64().context("no bot was acknowledged");
        Ok([ms("p99")?, ms("max")?])
    }
}

/// Copies and syncs a folder's files. Gives its seconds and their MiB.
fn copy(from: &Path, to: &Path) -> Result<(f64, f64)> {
    fs::create_dir_all(to)?;
    let (began, mut bytes) = (Instant::now(), 0);
    for entry in fs::read_dir(from)?.flatten().filter(|entry| entry.path().is_file()) {
        bytes += fs::copy(entry.path(), to.join(entry.file_name()))?;
        File::open(to.join(entry.file_name()))?.sync_all()?;
    }
    Ok((began.elapsed().as_secs_f64(), bytes as f64 / f64::from(1 << 20)))
}

pub fn run(edits: u64) -> Result<()> {
    let world = World { binary: everzone()?, folder: tempfile::tempdir()? };
    let mut editor = Editor::new(&world.path("data"))?;
    (0..edits / 1000).try_for_each(|_| editor.edit_blocks(1000))?;
    drop(editor);
    world.set_zones(4)?;
    world.run("reshard --zones 4")?;
    let (verify_s, before) = world.holdings("data")?;
    ensure!(before["edits"].as_u64() > Some(edits), "history has {} edits", before["edits"]);

    let server = Server::start(&mut world.command("up --listen 127.0.0.1:0"))?;
    let (url, backup) = (server.url(), |to| format!("backup --url {} --to {to}", server.url()));
    let backup_s = world.time(&backup("backup"), "backup")?;
    let quiet = world.play(&url, || Ok(()))?;
    let busy = world.play(&url, || {
        world.run(&backup("again"))?;
        Ok(fs::remove_dir_all(world.path("again"))?)
    })?;
    drop(server);

    let restore_s = world.time("restore --from backup --data restored", "restored")?;
    let (copy_s, mib) = copy(&world.path("backup"), &world.path("copied"))?;
    figure("data", &format!("MiB of journals with {edits} edits"), mib);
    figure("data", "copying the files, s", copy_s);
    figure("data", "backup, s", backup_s);
    figure("data", "restore, s", restore_s);
    figure("data", "verify, s", verify_s);
    for (from, to) in [(4, 7), (7, 2)] {
        let (seconds, _) = world.run(&format!("reshard --zones {to} --data restored"))?;
        figure("data", &format!("reshard from {from} zones to {to}, s"), seconds);
        world.set_zones(to)?;
        ensure!(world.holdings("restored")?.1 == before, "the world has changed");
    }
    for (when, [p99, max]) in [("with no backup", quiet), ("during backups", busy)] {
        figure("data", &format!("ms to an ack {when}, p99"), p99);
        figure("data", &format!("ms to an ack {when}, longest"), max);
    }
    Ok(())
}
