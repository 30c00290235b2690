//! A healed cluster must answer every action, drain its mail and bring every replica up to date.

use super::audit::compare;
use crate::{Cluster, Player};
use everzone_protocol::view::{ContentsView, EntityView};
use everzone_world::{Audience, Blocks, ChunkPos, Contents, Entity, Name, ZoneId};

fn ensure(condition: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    condition.then_some(()).ok_or_else(otherwise)
}

fn runs(blocks: &Blocks) -> Vec<(u16, Name)> {
    let (palette, pairs) = blocks.to_runs();
    pairs.as_chunks().0.iter().map(|&[count, kind]| (count, palette[usize::from(kind)])).collect()
}

impl Cluster {
    /// Heals the cluster and waits until it has converged. Panics with the reason if it does not.
    #[track_caller]
    pub fn settle(&mut self) {
        self.heal();
        self.wait(|it| {
            it.run_ticks(1);
            // Views are compared between ticks, when nothing is on its way.
            let limit_ms = it.now_ms() + it.tick_ms();
            while it.next_arrival_ms().is_some() && it.now_ms() < limit_ms {
                it.step();
            }
            it.check_drained()?;
            let mut players = (0..it.clients.len()).map(Player).filter(|&p| it.wants_to_play(p));
            players.clone().try_for_each(|player| it.check_answered(player))?;
            players.try_for_each(|player| it.check_view(player))
        })
    }

    fn wants_to_play(&self, player: Player) -> bool {
        self.clients[player.0].gateway.is_some() && self.session(player).closed().is_none()
    }

    fn check_drained(&self) -> Result<(), String> {
        let lines = (self.servers().len() - 1) * self.zones.len();
        let answered = self.links.lines.values().filter(|(_, is_answered)| *is_answered).count();
        ensure(answered == lines, || format!("{answered} of {lines} links are up"))?;
        self.map.zones().try_for_each(|id| {
            let status = self.zone(id).ok_or_else(|| format!("zone {id} is down"))?.status();
            let is_drained = status.mail_backlog == 0 && status.problems.is_empty();
            ensure(is_drained, || format!("zone {id} has not drained: {status:?}"))
        })
    }

    fn check_answered(&self, player: Player) -> Result<(), String> {
        let session = self.session(player);
        ensure(session.is_playing(), || format!("{player:?} is not playing"))?;
        ensure(!session.is_waiting(), || format!("{player:?} waits for a zone"))?;
        ensure(session.unanswered() == 0, || format!("{player:?} has unanswered actions"))
    }

    /// Whether the player's replica is, at this moment, exactly what the zones have in their view.
    pub fn check_view(&self, player: Player) -> Result<(), String> {
        self.compare_view(player).map_err(|difference| format!("P6: {player:?} has {difference}"))
    }

    fn compare_view(&self, player: Player) -> Result<(), String> {
        let (replica, id) = (self.replica(player), self.id_of(player));
        let avatar = self.worlds().find_map(|world| world.entity(id)).ok_or("no live avatar")?;
        let you = Contents::from(ContentsView::of(&avatar.contents, Audience::Owner));
        ensure(replica.you == you, || format!("{:?} of their own, not {you:?}", replica.you))?;

        // The view follows its player with a little slack.
        let (radius, own) = (self.options.view_cells, avatar.transform.position.chunk());
        let is_centre =
            |centre: ChunkPos| centre.around(radius).all(|it| replica.cell(it).is_some());
        let centre = own.around(1).find(|&it| is_centre(it)).ok_or("a view of somewhere else")?;
        let cells = || centre.around(radius).filter(|&cell| self.map.has_chunk(cell));

        let view = |zone: ZoneId, entity: &Entity| (entity.id, (zone, EntityView::of(0, entity)));
        let seen = replica.entities().map(|seen| view(seen.zone, &seen.entity));
        let held = self.worlds().flat_map(|world| {
            let entities = cells().flat_map(|cell| world.in_cell(cell));
            entities.map(|(_, entity)| view(world.plan().zone, entity))
        });
        compare(&seen.collect(), &held.collect())?;

        for cell in cells() {
            let copy = replica.cell(cell).expect("the view holds its cells");
            let public = |(at, it)| (at, ContentsView::of(&it, Audience::Public).into());
            let block_entities = self.ledger.block_entities_in(cell).map(public);
            compare(&copy.block_entities, &block_entities.collect())?;
            let blocks = runs(&self.ledger.blocks_in(&self.zones[0].plan, cell));
            let is_equal = copy.blocks.as_ref().is_some_and(|copy| runs(copy) == blocks);
            ensure(is_equal, || format!("other blocks in chunk {cell}"))?;
        }
        Ok(())
    }
}
