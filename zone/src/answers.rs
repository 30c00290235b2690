//! Each player's last action id and recent answers, which make a resent action harmless.

use everzone_journal::{Batch, Problem, Rows, Table, Tracked};
use everzone_protocol::{limits::ANSWERS_KEPT, link::Answer};
use everzone_world::EntityId;

/// Answers in one row, so that an action rewrites a few and not all that are kept.
const PAGE: u64 = 16;

pub(crate) struct Answers(Tracked<(EntityId, u64), Vec<Answer>>);

impl Answers {
    pub fn recover(rows: &mut Rows) -> Result<Self, Problem> {
        Tracked::recover(rows, Table::Answers).map(Self)
    }

    pub fn write_to(&mut self, batch: &mut Batch) {
        self.0.write_to(batch);
    }

    fn pages(&self, player: EntityId) -> impl DoubleEndedIterator<Item = (u64, &Vec<Answer>)> {
        self.0.range((player, 0)..=(player, u64::MAX)).map(|(&(_, page), answers)| (page, answers))
    }

    pub fn last_id(&self, player: EntityId) -> u64 {
        self.pages(player)
            .next_back()
            .map_or(0, |(page, answers)| page * PAGE + answers.len() as u64)
    }

    /// The answer to an id that has been used.
    pub fn recall(&self, player: EntityId, id: u64) -> Answer {
        let kept = id.checked_sub(1).filter(|_| self.last_id(player) - id <= ANSWERS_KEPT);
        let answer = kept.and_then(|n| self.0.get(&(player, n / PAGE))?.get((n % PAGE) as usize));
        answer.cloned().unwrap_or_else(|| {
            Answer::Refused(format!(
                "action {id} has expired: only the last {ANSWERS_KEPT} answers are kept"
            ))
        })
    }

    /// Uses up the next id.
    pub fn record(&mut self, player: EntityId, answer: Answer) {
        let page = self.last_id(player) / PAGE;
        self.0.edit((player, page)).push(answer);
        if let Some(expired) = page.checked_sub(ANSWERS_KEPT / PAGE + 1) {
            self.0.remove((player, expired));
        }
    }

    pub fn copy(&self, player: EntityId) -> Vec<(u64, Vec<Answer>)> {
        self.pages(player).map(|(page, answers)| (page, answers.clone())).collect()
    }

    /// For a player who is crossing to another zone.
    pub fn take(&mut self, player: EntityId) -> Vec<(u64, Vec<Answer>)> {
        let pages: Vec<u64> = self.pages(player).map(|(page, _)| page).collect();
        pages.into_iter().filter_map(|page| Some((page, self.0.remove((player, page))?))).collect()
    }

    pub fn put(&mut self, player: EntityId, pages: Vec<(u64, Vec<Answer>)>) {
        pages.into_iter().for_each(|(page, answers)| self.0.insert((player, page), answers));
    }
}
