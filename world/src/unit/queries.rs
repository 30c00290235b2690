//! Finds entities and blocks by radius, box and ray, on either side of a border.

use crate::{
    BlockPos, ChunkPos, Entity, Fault, Name, Position, Unit,
    limits::{CHUNK_M, MARGIN_M, QUERY_M, WORLD_M},
};
use glam::DVec3;

/// Where a ray meets a solid block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The block's place.
    pub at: BlockPos,
    /// Its kind.
    pub block: Name,
    /// The block that the ray came from, which is where one would build. It is `at` if the ray
    /// began inside.
    pub before: BlockPos,
    /// Along the ray, in metres.
    pub distance: f64,
}

fn check_length(what: &str, metres: f64, most: f64) -> Result<(), Fault> {
    match (0.0..=most).contains(&metres) {
        true => Ok(()),
        false => Err(format!("{what} must be from 0 to {most} m, not {metres}").into()),
    }
}

fn unit_length(direction: DVec3) -> Result<DVec3, Fault> {
    direction.try_normalize().ok_or_else(|| format!("{direction} is not a direction").into())
}

fn nearest_first(mut found: Vec<(f64, &Entity)>) -> Vec<&Entity> {
    found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.id.cmp(&b.1.id)));
    found.into_iter().map(|(_, entity)| entity).collect()
}

impl Unit<'_> {
    /// The live entities within `radius` metres, at most 128, nearest first.
    pub fn entities_near(&self, centre: DVec3, radius: f64) -> Result<Vec<&Entity>, Fault> {
        check_length("a radius", radius, QUERY_M)?;
        let measure =
            |at: DVec3| Some(at.distance_squared(centre)).filter(|it| *it <= radius * radius);
        self.gather(centre, DVec3::splat(radius), measure)
    }

    /// The live entities in the box with these corners, edges included, in id order.
    /// No side may be over 256 m.
    pub fn entities_in(&self, a: DVec3, b: DVec3) -> Result<Vec<&Entity>, Fault> {
        (a - b)
            .abs()
            .to_array()
            .into_iter()
            .try_for_each(|it| check_length("a side", it, 2.0 * QUERY_M))?;
        let (low, high) = (a.min(b), a.max(b));
        self.gather(low.midpoint(high), (high - low) / 2.0, |at| {
            (at.clamp(low, high) == at).then_some(0.0)
        })
    }

    /// The live entities whose position is within `radius` of a ray, in the order that it passes
    /// them. Blocks do not stop it: shorten it to the distance that [`raycast`](Self::raycast) gives.
    pub fn entities_along(
        &self,
        from: DVec3,
        direction: DVec3,
        length: f64,
        radius: f64,
    ) -> Result<Vec<&Entity>, Fault> {
        check_length("a ray", length, QUERY_M)?;
        check_length("a ray's radius", radius, CHUNK_M.into())?;
        let along = unit_length(direction)?;
        let half = along * length / 2.0;
        self.gather(from + half, half.abs() + radius, |at| {
            let distance = (at - from).dot(along).clamp(0.0, length);
            (at.distance_squared(from + along * distance) <= radius * radius).then_some(distance)
        })
    }

    /// The entities in a box to which `measure` gives a rank, lowest first.
    fn gather(
        &self,
        centre: DVec3,
        extent: DVec3,
        measure: impl Fn(DVec3) -> Option<f64>,
    ) -> Result<Vec<&Entity>, Fault> {
        Position::from_metres(centre)?;
        let (plan, bound) = (&self.world.plan, DVec3::splat(WORLD_M.into()));
        let corner = |by: DVec3| Position::from_metres((centre + by).clamp(-bound, bound));
        let cells = |extent: DVec3| -> Result<_, Fault> {
            let cells = corner(-extent)?.chunk().through(corner(extent)?.chunk());
            Ok(cells.filter(|&cell| plan.map.has_chunk(cell)))
        };
        if self.follows_target && self.consulted.get().is_none() {
            // The copy of a neighbour may lack what it has just put within reach.
            let is_neighbour = |zone| zone != plan.zone && self.beyond.is_open(zone, None);
            let middle = |cell: ChunkPos| cell.block(0).offset([CHUNK_M / 2, 0, CHUNK_M / 2]);
            let nearest = cells(extent + f64::from(MARGIN_M))?
                .filter(|&cell| is_neighbour(plan.map.owner(cell)))
                .min_by_key(|&cell| middle(cell).centre().distance_squared(centre) as u64);
            self.consulted.set(nearest.map(|cell| plan.map.owner(cell)));
        }
        let mut found = Ok(Vec::new());
        for cell in cells(extent)? {
            // It goes on past a missing cell, so that all that are missing are fetched at once.
            let foreign =
                self.beyond.in_cell(cell).map_err(|fault| found = Err(self.interrupt(fault)));
            let (Ok(foreign), Ok(found)) = (foreign, &mut found) else { continue };
            // The copy of a neighbour may still show what has since crossed to here.
            let foreign = foreign.into_iter().filter(|it| self.world.held(it.id).is_none());
            let all = self.world.in_cell(cell).map(|(_, entity)| entity).chain(foreign);
            self.spend();
            let all = all.inspect(|_| self.spend());
            found.extend(all.filter_map(|entity| Some((measure(entity.position())?, entity))));
        }
        found.map(nearest_first)
    }

    /// Whether a block stops rays and bodies, by [`Game::is_solid`](crate::Game::is_solid).
    pub fn is_solid(&self, at: BlockPos) -> Result<bool, Fault> {
        self.block(at).map(|block| self.world.plan.rules.is_solid(block))
    }

    /// The first solid block within `length` metres, at most 128, along a ray.
    pub fn raycast(
        &self,
        from: DVec3,
        direction: DVec3,
        length: f64,
    ) -> Result<Option<Hit>, Fault> {
        check_length("a ray", length, QUERY_M)?;
        Position::from_metres(from)?;
        let (along, mut at) =
            (unit_length(direction)?, BlockPos(from.floor().to_array().map(|it| it as i32)));
        // How far along the ray it leaves the present block, by each axis.
        let exit = |axis: usize| match along[axis] {
            0.0 => f64::INFINITY,
            part => (from[axis].floor() + f64::from(part > 0.0) - from[axis]) / part,
        };
        let (mut exits, mut before, mut distance) = (DVec3::from([0, 1, 2].map(exit)), at, 0.0);
        while distance <= length {
            if self.contains(at) && self.is_solid(at)? {
                return Ok(Some(Hit { at, block: self.block(at)?, before, distance }));
            }
            let axis = exits.min_position();
            (before, distance) = (at, exits[axis]);
            at.0[axis] += along[axis].signum() as i32;
            exits[axis] += along[axis].abs().recip();
        }
        Ok(None)
    }
}
