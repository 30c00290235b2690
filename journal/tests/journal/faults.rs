//! Each call that a journal makes fails in turn, and then the power is cut.

use crate::life::{STATES, live, state};
use everzone_journal::Error;
use faulty_disk::{Call, Disk, Fault, Mishap, Scenario, suffer, torment};
use std::{env, panic, path::Path, process::Command};
use tempfile::TempDir;

const DATA: &str = "worlds/data";

/// This program again, with one of SQLite's settings rewritten in its bytes. So the product needs
/// no switch that could make it unsafe.
struct Life(TempDir);

impl Life {
    fn with(setting: &str, instead: &str) -> Self {
        assert_eq!(setting.len(), instead.len());
        let (folder, ours) = (TempDir::new().unwrap(), env::current_exe().unwrap());
        // A program that this process had open for writing might be too busy to run.
        let script = format!(
            "sed 's/PRAGMA {setting}/PRAGMA {instead}/' \"$0\" > life && chmod +x life && ! cmp -s \"$0\" life"
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(ours).current_dir(&folder).env("LC_ALL", "C");
        assert!(shell.status().unwrap().success(), "the journal does not set {setting}");
        Self(folder)
    }
}

impl Scenario for Life {
    fn command(&self) -> Command {
        let mut command = Command::new(self.0.path().join("life"));
        command.args(["--exact", "faults::every_call_fails_in_turn", "--nocapture", "--quiet"]);
        command
    }

    fn names_the_place(&self, errors: &str) -> bool {
        errors.contains("zone 0's journal worlds/data/fabric_journal_0.db")
    }

    fn check(&self, disk: &Disk) {
        let found = state(&disk.root().join(DATA)).unwrap();
        let stage = STATES.iter().position(|it| *it == found).expect("a state that never was");
        let told = disk.told();
        let reported = told.lines().filter_map(|line| line.strip_prefix("durable ")?.parse().ok());
        let reported = reported.max().unwrap_or(0);
        assert!(stage >= reported, "an acknowledged commit is lost: {stage} of {reported} remain");
        assert!(!disk.is_done() || stage + 1 == STATES.len(), "it was done at stage {stage}");
    }
}

#[test]
fn every_call_fails_in_turn() {
    if env::var_os("DISK_ROOT").is_none() {
        // Checkpoints then come every other commit, and the WAL starts over.
        let life = Life::with("wal_autocheckpoint = 4096", "wal_autocheckpoint =   16");
        return torment(&life, &Disk::new(|_| {}), 40);
    }
    match panic::catch_unwind(|| live(Path::new(DATA), |stage| println!("durable {stage}"))) {
        Err(payload) if payload.is::<Error>() => std::process::exit(1),
        ended => ended.unwrap(),
    }
}

#[test]
fn nothing_is_built_on_a_commit_whose_sync_failed() {
    let file = Path::new(".").join(DATA).join("fabric_journal_0.db-wal");
    let sync = |nth| Call { kind: "sync".into(), file: file.clone(), nth };
    // The second commit fails. So does the checkpoint on closing, which would have dropped it.
    let faults = [Fault(Mishap::FullDisk, sync(2)), Fault(Mishap::Kill, sync(3))];
    let life = Life::with("wal_autocheckpoint = 4096", "wal_autocheckpoint =    0");
    suffer(&life, Disk::new(|_| {}), &faults);
}

#[test]
#[should_panic(expected = "an acknowledged commit is lost")]
fn without_a_sync_at_each_commit_that_test_fails() {
    torment(&Life::with("synchronous = FULL", "synchronous=NORMAL"), &Disk::new(|_| {}), 40);
}
