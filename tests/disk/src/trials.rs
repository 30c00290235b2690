//! Fails a scenario's calls in turn, and then one of the calls of each recovery.

use crate::{
    Disk, Process,
    fault::{Call, Fault},
    process::run,
};
use fastrand::Rng;
use std::{collections::BTreeMap, env, process::Command};

pub trait Scenario: Sync {
    /// It is run in the disk's root.
    fn command(&self) -> Command;

    /// Plays the user, beside the process. It must return once that is over.
    fn accompany(&self, _: &Process) {}

    /// Whether running it again is how one recovers.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Whether what a failed process wrote to stderr says which file or folder is at fault.
    fn names_the_place(&self, errors: &str) -> bool;

    /// Panics unless the disk holds all that was [told](Disk::told), and nothing half done.
    fn check(&self, disk: &Disk);
}

/// Runs it with no fault, and then once for each of so many. After every run it checks the disk as
/// that is and after power cuts. Then one of those is recovered, with no fault and with a second.
pub fn torment(scenario: &impl Scenario, start: &Disk, trials: usize) {
    let number = |name| env::var(name).ok().map(|text| text.parse().unwrap_or(usize::MAX));
    let (trials, seed) =
        (number("DISK_TRIALS").unwrap_or(trials), number("DISK_SEED").unwrap_or(1));
    let mut tormentor = Tormentor { scenario, random: Rng::with_seed(seed as u64), checked: 0 };
    let (calls, _) = tormentor.try_once(start, None);
    assert!(calls.iter().any(|call| call.kind == "write"), "no write was seen: {calls:?}");
    let faults = tormentor.faults(&calls);
    for fault in faults.iter().take(trials) {
        println!("first fault: {fault:?}");
        let (_, wreck) = tormentor.try_once(start, Some(fault));
        if scenario.is_repeatable() {
            let (calls, _) = tormentor.try_once(&wreck, None);
            let second = tormentor.faults(&calls).swap_remove(0);
            println!("  second fault: {second:?}");
            tormentor.try_once(&wreck, Some(&second));
        }
    }
    let (all, checked) = (faults.len(), tormentor.checked);
    println!("{} calls, {} of {all} faults, {checked} disks checked", calls.len(), trials.min(all));
}

/// Runs it once with each of these faults, and cuts the power only after the last.
pub fn suffer(scenario: &impl Scenario, mut disk: Disk, faults: &[Fault]) {
    for fault in faults {
        assert!(run(scenario, &mut disk, Some(fault)).contains(&fault.1), "{fault:?} never came");
    }
    disk.wrecks(&mut Rng::with_seed(1)).iter().for_each(|wreck| scenario.check(wreck));
}

struct Tormentor<'a, S> {
    scenario: &'a S,
    random: Rng,
    checked: usize,
}

impl<S: Scenario> Tormentor<'_, S> {
    /// Returns the calls, and one of the disks that it may leave.
    fn try_once(&mut self, start: &Disk, fault: Option<&Fault>) -> (Vec<Call>, Disk) {
        let mut disk = start.copy();
        let calls = run(self.scenario, &mut disk, fault);
        let wrecks = disk.wrecks(&mut self.random);
        // Without a power cut, what is still unsynced can be lost after the recovery has seen it.
        let chosen = if self.random.bool() { 0 } else { self.random.usize(..wrecks.len()) };
        let next = wrecks[chosen].copy();
        for (number, wreck) in wrecks.iter().enumerate() {
            println!("    disk {number}{}", if number == chosen { ", which goes on" } else { "" });
            self.scenario.check(wreck);
        }
        self.checked += wrecks.len();
        (calls, next)
    }

    /// All that can befall these calls. Kinds of call take turns, so that a short run does not
    /// spend itself on a file's pages and miss its one rename.
    fn faults(&mut self, calls: &[Call]) -> Vec<Fault> {
        let of = |call: &Call| call.mishaps().iter().map(|&it| Fault(it, call.clone())).collect();
        let mut faults: Vec<Fault> = calls.iter().flat_map::<Vec<_>, _>(of).collect();
        self.random.shuffle(&mut faults);
        let mut taken = BTreeMap::new();
        faults.sort_by_cached_key(|Fault(mishap, call)| {
            let count = taken.entry((*mishap as u8, call.kind.clone())).or_insert(0);
            std::mem::replace(count, *count + 1)
        });
        faults
    }
}
