//! The bot for load and fault drills.

use super::{Ledger, route::Route};
use crate::{
    Action, Input,
    names::{AIR, CHEST, DIRT, PILE, STONE, WOOD},
};
use everzone_client::{
    Answer, Replica, Welcome,
    bots::{Bot, Decision, Seat},
};
use everzone_world::{BlockPos, Contents, DVec2, DVec3, Entity, Name, Random};
use fastrand::Rng;

/// How far a bot works. It is well within reach, because the bot walks on while it asks.
const WORK_M: i32 = 4;
/// The most items that one action moves.
const HANDFUL: u64 = 5;
const REMARKS: [&str; 4] = ["hello", "nice view", "mind the gap", "anyone seen my gold?"];

/// Walks, builds, breaks its own blocks and chats. Given items, it also stores, drops and
/// picks them up, but never eats them.
///
/// Its [`Ledger`] is exact as long as only bots of the same run act nearby: each edits its own
/// share of the world's blocks, and none uses TNT, fire or water.
#[derive(Clone, Debug)]
pub struct Builder {
    seat: Seat,
    rng: Rng,
    route: Route,
    keeps_to_share: bool,
    ledger: Ledger,
}

impl Builder {
    pub fn new(seat: Seat) -> Self {
        let (rng, route) = (Rng::with_seed(seat.seed), Route::default());
        Self { seat, rng, route, keeps_to_share: true, ledger: Ledger::default() }
    }

    /// Has it walk to `centre`, in x and z, and wander within about `radius` metres of it.
    pub fn around(mut self, centre: [f64; 2], radius: f64) -> Self {
        self.tether(centre.into(), radius);
        self
    }

    pub(super) fn tether(&mut self, centre: DVec2, radius: f64) {
        self.route.tether = Some((centre, radius));
    }

    /// Lets it build in any free block. Use it for load: among thousands of bots, a bot's own
    /// share is seldom within reach. Two ledgers may then disagree about a block.
    pub fn anywhere(self) -> Self {
        Self { keeps_to_share: false, ..self }
    }

    pub fn name(&self) -> &str {
        &self.seat.name
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn may_edit(&self, at: BlockPos) -> bool {
        let owner = || Random::keyed(at.0.map(|axis| axis as u64)).below(self.seat.count as u64);
        !self.keeps_to_share || owner() == self.seat.index as u64
    }

    /// A random block nearby, of those that it may edit and that `suit`.
    fn spot(&mut self, me: &Entity, suit: impl Fn(&Ledger, BlockPos) -> bool) -> Option<BlockPos> {
        let feet = me.transform.position.block();
        let span = || -WORK_M..=WORK_M;
        let columns = span().flat_map(|x| span().map(move |z| (x, z)));
        let near = columns.flat_map(|(x, z)| (-1..WORK_M).map(move |y| feet.offset([x, y, z])));
        let spots = near.filter(|&at| self.may_edit(at) && suit(&self.ledger, at));
        self.rng.choice(spots.collect::<Vec<_>>())
    }

    fn handful(&mut self, from: &Contents) -> Option<(Name, u64)> {
        let (&item, &held) = self.rng.choice(&from.inventory)?;
        Some((item, self.rng.u64(1..=held.min(HANDFUL))))
    }

    fn place(&mut self, me: &Entity, replica: &Replica, block: Name) -> Option<Action> {
        Some(Action::Place { at: self.spot(me, |_, at| replica.block(at) == Some(AIR))?, block })
    }

    fn chest(&mut self, me: &Entity) -> Option<BlockPos> {
        self.spot(me, |ledger, at| ledger.chests.contains_key(&at))
    }

    fn choose(&mut self, me: &Entity, replica: &Replica) -> Option<Action> {
        Some(match self.rng.u8(..100) {
            0..20 => {
                let block = self.rng.choice([DIRT, STONE, WOOD])?;
                self.place(me, replica, block)?
            }
            20..40 => {
                let is_standing = |block: &Name| *block != AIR;
                let at =
                    self.spot(me, |ledger, at| ledger.blocks.get(&at).is_some_and(is_standing));
                Action::Break { at: at? }
            }
            40..41 => Action::Say { text: self.rng.choice(REMARKS)?.into() },
            41..53 => {
                let (item, count) = self.handful(&replica.you)?;
                match self.chest(me) {
                    Some(at) => Action::Put { at, item, count },
                    None => self.place(me, replica, CHEST)?,
                }
            }
            53..65 => {
                let at = self.chest(me)?;
                let (item, count) = self.handful(replica.block_entity(at)?)?;
                Action::Take { at, item, count }
            }
            65..69 => {
                let (item, count) = self.handful(&replica.you)?;
                Action::Drop { item, count }
            }
            69..85 => {
                let (&item, &count) = pile_near(me, replica)?.inventory.first_key_value()?;
                Action::Pickup { item, count }
            }
            _ => return None,
        })
    }
}

fn pile_near<'r>(me: &Entity, replica: &'r Replica) -> Option<&'r Contents> {
    let is_near = |at: DVec3| at.distance(me.position()) <= 1.5 * f64::from(WORK_M);
    let cells = me.transform.position.chunk().around(1);
    let mut seen = cells.flat_map(|cell| replica.in_cell(cell)).map(|seen| &seen.entity);
    Some(&seen.find(|entity| entity.kind == PILE && is_near(entity.position()))?.contents)
}

impl Bot for Builder {
    type Action = Action;
    type Input = Input;

    fn decide(&mut self, welcome: &Welcome, replica: &Replica) -> Decision<Action, Input> {
        let Some(me) = replica.entity(welcome.entity).map(|seen| &seen.entity) else {
            return Decision { action: None, input: None };
        };
        let input = self.route.steer(me.position(), welcome.size, &mut self.rng);
        Decision { action: self.choose(me, replica), input }
    }

    fn answered(&mut self, action: Action, answer: Option<Answer>) {
        match answer {
            Some(Ok(_)) => self.ledger.record(&action),
            Some(Err(_)) => {}
            None => self.ledger.in_doubt.push(action),
        }
    }
}
