//! Fails each party to a piece of work at every one of its steps, in every way.

mod works;

use crate::{Cluster, GatewayId, Node, Report, seeded::attempt};
use everzone_world::ZoneId;
use works::{Begin, WORKS, Work};

/// How far a trial gets before its fault.
pub struct Steps {
    count: usize,
    was_over: bool,
}

impl Steps {
    /// Takes this trial's steps. The trial after which the work `is_over` is the last.
    pub fn take(&mut self, cluster: &mut Cluster, is_over: impl Fn(&Cluster) -> bool) {
        assert!(!is_over(cluster), "the work is over before its first step");
        self.was_over = (0..self.count).any(|_| {
            cluster.step();
            is_over(cluster)
        });
    }
}

/// Runs `trial` over and over, with one more step each time, until its fault comes after the end.
pub fn at_each_step(trial: impl FnMut(&mut Steps)) {
    at_steps(0.., trial)
}

fn at_steps(counts: impl Iterator<Item = usize>, mut trial: impl FnMut(&mut Steps)) {
    for count in counts {
        assert!(count < 10_000, "the work never ends");
        let mut steps = Steps { count, was_over: false };
        trial(&mut steps);
        if steps.was_over {
            return;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// What it has sent still arrives.
    Kill,
    PowerCut,
    /// The second at each step of the recovery from the first.
    TwoPowerCuts,
    FailedCommit {
        lands: bool,
    },
}

/// One kind of fault for one party, at each step of one piece of work.
#[derive(Clone, Copy)]
pub struct Drill {
    work: (&'static str, Begin),
    party: Node,
    fault: Fault,
}

/// Every one that there is.
pub fn drills() -> Vec<Drill> {
    use Fault::*;
    let faults =
        [Kill, PowerCut, TwoPowerCuts, FailedCommit { lands: false }, FailedCommit { lands: true }];
    let zones = [0, 1, ZoneId::FIRST_MATCH].map(|id| Node::Zone(ZoneId(id)));
    let mut drills = Vec::new();
    for (name, begin, has_match) in WORKS {
        for party in
            zones[..2 + usize::from(has_match)].iter().copied().chain([GatewayId(0).into()])
        {
            let faults = &faults[..if matches!(party, Node::Zone(_)) { 5 } else { 3 }];
            drills.extend(faults.iter().map(|&fault| Drill { work: (name, begin), party, fault }));
        }
    }
    drills
}

impl Drill {
    /// Tries step `first` and then one in every `stride`, each in a cluster of its own.
    pub fn run(self, first: usize, stride: usize) -> Result<Report, String> {
        let (mut total, mut reached) = (Report::default(), [0; 2]);
        let counts = || (first..).step_by(stride);
        let outcome = attempt(|| {
            at_steps(counts(), |steps| {
                at_steps(counts(), |recovery| {
                    reached = [steps.count, recovery.count];
                    total.add(self.try_at(steps, recovery));
                })
            })
        });
        let (Self { work: (name, _), party, fault }, [step, later]) = (self, reached);
        outcome.map(|()| total).map_err(|reason| {
            format!("{name} fails after {fault:?} for {party:?} at step {step} + {later}: {reason}")
        })
    }

    fn try_at(self, steps: &mut Steps, recovery: &mut Steps) -> Report {
        let (cluster, players) = &mut works::stage();
        let Work { is_done, finish } = self.work.1(cluster, *players);
        steps.take(cluster, |it| is_done(it) && it.check_drained().is_ok());
        recovery.was_over = true;
        // A match is a party only while it lasts.
        let strike = |cluster: &mut Cluster, fault: &dyn Fn(&mut Cluster)| {
            if cluster.nodes().contains(&self.party) {
                fault(cluster);
                cluster.report.faults += 1;
            }
        };
        strike(cluster, &|cluster| match (self.fault, self.party) {
            (Fault::Kill, _) => cluster.kill(self.party),
            (Fault::FailedCommit { lands }, Node::Zone(zone)) => {
                cluster.fail_commit(zone, lands);
                cluster.run_ticks(4);
            }
            _ => cluster.cut_power(self.party),
        });
        cluster.heal();
        if self.fault == Fault::TwoPowerCuts && cluster.report.faults > 0 {
            let began_ms = cluster.now_ms();
            recovery.take(cluster, |it| {
                it.now_ms() > began_ms + it.tick_ms()
                    && it.check_drained().is_ok()
                    && players.iter().all(|&player| it.check_answered(player).is_ok())
            });
            strike(cluster, &|cluster| cluster.cut_power(self.party));
            cluster.heal();
        }
        finish(cluster);
        cluster.settle();
        cluster.totals();
        cluster.conclude()
    }
}
