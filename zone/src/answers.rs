//! Each player's last action id and recent answers, which make a resent action harmless.

use crate::limits::REASONS_BYTES;
use everzone_journal::{Batch, Problem, Rows, Table, Tracked};
use everzone_protocol::{limits::ANSWERS_KEPT, link::Answer};
use everzone_world::EntityId;

/// Answers in one row, so that an action rewrites a few and not all that are kept.
const PAGE: u64 = 16;

const NOT_KEPT: &str = "it was refused before, and the reason was not kept";

pub(crate) struct Answers {
    pages: Tracked<(EntityId, u64), Vec<Answer>>,
    /// A client can choose to be refused, and much of the wording.
    reason_bytes: usize,
}

fn reason_bytes(answer: &Answer) -> usize {
    if let Answer::Refused(reason) = answer { reason.len() } else { 0 }
}

impl Answers {
    pub fn recover(rows: &mut Rows) -> Result<Self, Problem> {
        let pages = Tracked::<_, Vec<Answer>>::recover(rows, Table::Answers)?;
        Ok(Self { reason_bytes: pages.values().flatten().map(reason_bytes).sum(), pages })
    }

    pub fn write_to(&mut self, batch: &mut Batch) {
        self.pages.write_to(batch);
    }

    fn pages(&self, player: EntityId) -> impl DoubleEndedIterator<Item = (u64, &Vec<Answer>)> {
        self.pages
            .range((player, 0)..=(player, u64::MAX))
            .map(|(&(_, page), answers)| (page, answers))
    }

    pub fn last_id(&self, player: EntityId) -> u64 {
        self.pages(player)
            .next_back()
            .map_or(0, |(page, answers)| page * PAGE + answers.len() as u64)
    }

    /// The answer to an id that has been used.
    pub fn recall(&self, player: EntityId, id: u64) -> Answer {
        let kept = id.checked_sub(1).filter(|_| self.last_id(player) - id <= ANSWERS_KEPT);
        let answer =
            kept.and_then(|n| self.pages.get(&(player, n / PAGE))?.get((n % PAGE) as usize));
        match answer {
            Some(Answer::Refused(reason)) if reason.is_empty() => Answer::Refused(NOT_KEPT.into()),
            Some(answer) => answer.clone(),
            None => Answer::Refused(format!(
                "action {id} has expired: only the last {ANSWERS_KEPT} answers are kept"
            )),
        }
    }

    /// Uses up the next id.
    pub fn record(&mut self, player: EntityId, answer: Answer) {
        let page = self.last_id(player) / PAGE;
        self.push((player, page), answer);
        if let Some(expired) = page.checked_sub(ANSWERS_KEPT / PAGE + 1) {
            self.remove((player, expired));
        }
    }

    fn push(&mut self, page: (EntityId, u64), mut answer: Answer) {
        match self.reason_bytes + reason_bytes(&answer) {
            total @ ..=REASONS_BYTES => self.reason_bytes = total,
            _ if matches!(answer, Answer::Refused(_)) => answer = Answer::Refused(String::new()),
            _ => {}
        }
        self.pages.edit(page).push(answer);
    }

    fn remove(&mut self, page: (EntityId, u64)) -> Option<Vec<Answer>> {
        let answers = self.pages.remove(page)?;
        self.reason_bytes -= answers.iter().map(reason_bytes).sum::<usize>();
        Some(answers)
    }

    pub fn copy(&self, player: EntityId) -> Vec<(u64, Vec<Answer>)> {
        self.pages(player).map(|(page, answers)| (page, answers.clone())).collect()
    }

    /// For a player who is crossing to another zone.
    pub fn take(&mut self, player: EntityId) -> Vec<(u64, Vec<Answer>)> {
        let pages: Vec<u64> = self.pages(player).map(|(page, _)| page).collect();
        pages.into_iter().filter_map(|page| Some((page, self.remove((player, page))?))).collect()
    }

    pub fn put(&mut self, player: EntityId, pages: Vec<(u64, Vec<Answer>)>) {
        for (page, answers) in pages {
            self.remove((player, page));
            answers.into_iter().for_each(|answer| self.push((player, page), answer));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_their_budget_refusals_are_kept_without_reasons() {
        let mut answers = Answers::recover(&mut Rows::default()).unwrap();
        let [hoarder, ada] = [1, 2].map(EntityId);
        let refused = |reason: &str| Answer::Refused(reason.into());
        answers.record(hoarder, refused(&"x".repeat(REASONS_BYTES)));
        answers.record(ada, refused("no"));
        let luggage = answers.take(hoarder);
        answers.record(ada, refused("no"));
        answers.put(hoarder, luggage);
        let recalled = [(ada, 1), (ada, 2), (hoarder, 1)].map(|(it, id)| answers.recall(it, id));
        assert_eq!(recalled, [NOT_KEPT, "no", NOT_KEPT].map(refused));
    }
}
