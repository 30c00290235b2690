//! A healed cluster must answer every action, drain its mail and bring every replica up to date.

use super::audit::compare;
use crate::{Cluster, Node, Player};
use everzone_protocol::view::{ContentsView, EntityView};
use everzone_world::{Audience, Blocks, ChunkPos, Contents, Entity, Name, ZoneId};
use everzone_zone::Zone;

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
            it.ledger.check_rewards()?;
            let mut players = (0..it.clients.len()).map(Player).filter(|&p| it.wants_to_play(p));
            players.clone().try_for_each(|player| it.check_answered(player))?;
            players.try_for_each(|player| it.check_view(player))
        })
    }

    fn wants_to_play(&self, player: Player) -> bool {
        self.clients[player.0].gateway.is_some() && self.session(player).closed().is_none()
    }

    pub(crate) fn check_drained(&self) -> Result<(), String> {
        let lines = (self.servers().len() - 1) * self.zones.len();
        let is_open = |node| !matches!(node, Node::Zone(zone) if zone.is_match());
        let open = self.links.lines.iter().filter(|((a, b), _)| is_open(*a) && !b.is_match());
        let answered = open.filter(|(_, (_, is_answered))| *is_answered).count();
        ensure(answered == lines, || format!("{answered} of {lines} links are up"))?;
        self.zone_ids().into_iter().try_for_each(|id| {
            let status = self.zone(id).ok_or_else(|| format!("zone {id} is down"))?.status();
            let is_drained = status.mail_backlog == 0 && status.problems.is_empty();
            ensure(is_drained, || format!("zone {id} has not drained: {status:?}"))
        })
    }

    pub(crate) fn check_answered(&self, player: Player) -> Result<(), String> {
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
        let all = || self.hosts().filter_map(|host| host.zone.as_ref()).map(Zone::world);
        let bodies = all().filter(|world| world.entity(id).is_some()).count();
        ensure(bodies == 1, || format!("{bodies} live avatars"))?;
        let is_seen = |zone: ZoneId| replica.in_match == zone.is_match().then_some(zone);
        let worlds = || all().filter(|world| is_seen(world.plan().zone));
        let found = worlds().find_map(|world| Some((world.plan(), world.entity(id)?)));
        let (plan, avatar) = found.ok_or("a view of another world")?;
        let you = Contents::from(ContentsView::of(&avatar.contents, Audience::Owner));
        ensure(replica.you == you, || format!("{:?} of their own, not {you:?}", replica.you))?;

        // The view follows its player with a little slack.
        let (radius, own) = (self.options.view_cells, avatar.transform.position.chunk());
        let is_centre =
            |centre: ChunkPos| centre.around(radius).all(|it| replica.cell(it).is_some());
        let centre = own.around(1).find(|&it| is_centre(it)).ok_or("a view of somewhere else")?;
        let cells = || centre.around(radius).filter(|&cell| plan.map.has_chunk(cell));

        let view = |zone: ZoneId, entity: &Entity| (entity.id, (zone, EntityView::of(0, entity)));
        let seen = replica.entities().map(|seen| view(seen.zone, &seen.entity));
        let held = worlds().flat_map(|world| {
            let entities = cells().flat_map(|cell| world.in_cell(cell));
            entities.map(|(_, entity)| view(world.plan().zone, entity))
        });
        compare(&seen.collect(), &held.collect())?;

        for cell in cells() {
            let copy = replica.cell(cell).expect("the view holds its cells");
            let ground = self.ledger.realm(plan.zone).ground(cell);
            let public = |(&at, it)| (at, ContentsView::of(it, Audience::Public).into());
            compare(&copy.block_entities, &ground.block_entities.iter().map(public).collect())?;
            let blocks = runs(&ground.blocks);
            let is_equal = copy.blocks.as_ref().is_some_and(|copy| runs(copy) == blocks);
            ensure(is_equal, || format!("other blocks in chunk {cell}"))?;
        }
        Ok(())
    }
}
