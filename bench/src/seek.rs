//! `seek`: random seeks in a ten-minute recording of `crowd`, and what recording adds to a tick.
//!
//! A seek is timed from the request to its digest, with every viewer's frame written.

use crate::{
    report::{Target, figure, median, verdict},
    rig::{Rig, Work},
};
use anyhow::{Result, bail, ensure};
use cpu_time::ProcessTime;
use everzone_protocol::{
    recording::{Command, Control, Terms},
    request::{Reply, Request},
};
use everzone_world::Random;
use std::time::Instant;

const SECONDS: usize = 600;
const SEEKS: usize = 1000;

/// The mean CPU µs of a second's ticks.
fn second(rig: &mut Rig) -> Result<f64> {
    let began = ProcessTime::now();
    for _ in 0..20 {
        rig.tick()?;
        rig.writes.clear();
    }
    Ok(began.elapsed().as_secs_f64() * 1e6 / 20.0)
}

pub fn run(movers: u64) -> Result<()> {
    let (work, folders) = (Work::crowd(movers), [tempfile::tempdir()?, tempfile::tempdir()?]);
    let (mut rig, mut plain) =
        (Rig::start(&work, folders[0].path())?, Rig::start(&work, folders[1].path())?);
    second(&mut rig)?;
    let terms =
        Terms { seconds: Some(SECONDS as u64 + 60), memory_mib: Some(4096), ..Terms::default() };
    let Reply::Recording(started) = rig.ask(Request::Record(terms))? else { bail!("no recording") };

    let (mut marks, mut costs) = (Vec::new(), Vec::new());
    for _ in 0..SECONDS {
        costs.push([second(&mut rig)?, second(&mut plain)?]);
        let Reply::Digest { tick, digest, .. } = rig.ask(Request::Digest)? else {
            bail!("no digest")
        };
        marks.push((tick, digest));
    }
    let status = rig.ask(Request::Recording(started.id, Command::Status))?;
    let Reply::Recording(kept) = status else { bail!("the recording has stopped") };
    ensure!(kept.first_tick == started.first_tick, "the recording has dropped ticks");

    let (mut random, mut times_ms) = (Random::keyed([1]), Vec::new());
    for _ in 0..SEEKS {
        let (tick, digest) = marks[random.below(marks.len() as u64) as usize];
        let began = Instant::now();
        let reply =
            rig.ask(Request::Recording(started.id, Command::Control(Control::Seek(tick))))?;
        times_ms.push(began.elapsed().as_secs_f64() * 1e3);
        ensure!(matches!(reply, Reply::Scene(it) if it.digest == digest), "a seek went wrong");
        rig.tick()?;
        rig.writes.clear();
    }
    times_ms.sort_by(f64::total_cmp);

    let updates = (movers * 20 * SECONDS as u64) as f64;
    let added = median(costs.iter().map(|[recorded, plain]| 100.0 * (recorded / plain - 1.0)));
    figure("seek", "median ms", times_ms[SEEKS / 2]);
    verdict("seek", "p99 ms", times_ms[SEEKS * 99 / 100], Target::AtMost(50.0));
    verdict("seek", "bytes kept an update", kept.bytes as f64 / updates, Target::AtMost(10.0));
    figure("seek", "CPU µs a tick, unrecorded", median(costs.iter().map(|cost| cost[1])));
    verdict("seek", "per cent that recording adds to a tick", added, Target::AtMost(25.0));
    Ok(())
}
