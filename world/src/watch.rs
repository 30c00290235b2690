//! Says which hook is running, so that one which never returns can be named, and then shunned.

use crate::{BlockPos, ChunkPos, EntityId, Outcome, Unit};
use std::{
    fmt,
    str::FromStr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// In the order of [`Hook`].
const HOOKS: [&str; 12] = [
    "start",
    "tick",
    "finish",
    "timer",
    "join",
    "leave",
    "input",
    "pose",
    "action",
    "update",
    "message",
    "block_update",
];

#[derive(Clone, Copy)]
pub(crate) enum Hook {
    Start = 1,
    Tick,
    Finish,
    Timer,
    Join,
    Leave,
    Input,
    Pose,
    Action,
    Update,
    Message,
    BlockUpdate,
}

/// One call of a hook: which, for what entity or block, and for an action, its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suspect([u64; 3]);

impl Suspect {
    /// As [`from_str`](Self::from_str) reads it.
    pub fn line(self) -> String {
        self.0.map(|word| word.to_string()).join(" ")
    }
}

impl FromStr for Suspect {
    type Err = ();

    fn from_str(line: &str) -> Result<Self, ()> {
        let words: Vec<u64> =
            line.split(' ').map(str::parse).collect::<Result<_, _>>().map_err(drop)?;
        let words: [u64; 3] = words.try_into().map_err(drop)?;
        (1..=HOOKS.len() as u64).contains(&words[0]).then_some(Self(words)).ok_or(())
    }
}

pub(crate) fn block_subject(at: BlockPos) -> u64 {
    let [x, z] = at.chunk().0.map(|axis| axis as u64);
    x << 32 | z << 16 | u64::from(at.index())
}

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [hook, subject, action] = self.0;
        write!(f, "the game's {} hook", HOOKS[hook as usize - 1])?;
        let chunk = ChunkPos([(subject >> 32) as i32, (subject >> 16) as u16 as i32]);
        match hook {
            _ if hook <= Hook::Timer as u64 => Ok(()),
            _ if hook == Hook::BlockUpdate as u64 => {
                write!(f, " at {}", chunk.block(subject as u16))
            }
            _ if hook == Hook::Action as u64 => {
                write!(f, " for action {action} of entity {subject}")
            }
            _ => write!(f, " for entity {}", EntityId(subject)),
        }
    }
}

/// Shared with whatever watches the zone's thread.
#[derive(Debug, Default)]
pub struct Watch {
    running: [AtomicU64; 3],
    shunned: Vec<Suspect>,
}

impl Watch {
    /// These calls are refused rather than made.
    pub fn shunning(shunned: Vec<Suspect>) -> Self {
        Self { shunned, ..Self::default() }
    }

    /// Only worth reading once the thread is stuck.
    pub fn running(&self) -> Option<Suspect> {
        Some(Suspect(self.running.each_ref().map(|word| word.load(Relaxed))))
            .filter(|it| it.0[0] > 0)
    }
}

impl Unit<'_> {
    #[inline(always)]
    pub(crate) fn within(
        &mut self,
        hook: Hook,
        subject: u64,
        call: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let action = if matches!(hook, Hook::Action) { self.blame.origin.action } else { 0 };
        if matches!(hook, Hook::Input | Hook::Update | Hook::Message) {
            self.follower = Some(EntityId(subject));
        }
        let (suspect, watch) = (Suspect([hook as u64, subject, action]), &self.world.watch);
        if watch.shunned.contains(&suspect) {
            return Err(format!("{suspect} once never returned, so it is not run").into());
        }
        watch.running.iter().zip(suspect.0).for_each(|(word, value)| word.store(value, Relaxed));
        let outcome = call(self);
        self.world.watch.running[0].store(0, Relaxed);
        outcome
    }
}
