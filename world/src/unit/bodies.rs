//! Moves a box against blocks, with gravity. It is all in fixed point, so a body rests exactly.

use crate::{BlockPos, EntityId, Fault, Field, Position, Rotation, Unit, limits::BODY_M};

const METRE: i32 = Position::PER_METRE;

/// Set while a body is in the air: the height of the top of its arc, and whether that is still to
/// come. Its speed follows from those, so a jump costs three edits and not one a tick.
pub(super) const FLIGHT: Field<(i32, bool)> = Field::server("flight");

/// The upright box that an entity moves as. Its position is the middle of the box's floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// In metres, as are the next two.
    pub width: f64,
    /// From floor to top.
    pub height: f64,
    /// The highest ledge that it walks up or down without leaving the ground.
    pub step: f64,
    /// In metres a second, each second.
    pub gravity: f64,
}

impl Body {
    /// It walks up single blocks, and fits a gap one wide and two high.
    pub const PERSON: Self = Self { width: 0.6, height: 1.8, step: 1.0, gravity: 20.0 };
}

/// How a stride ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footing {
    /// It stands on a block.
    pub is_on_ground: bool,
    /// A block, or the world's edge, cut it short.
    pub is_blocked: bool,
}

fn fixed(what: &str, metres: f64) -> Result<i32, Fault> {
    match metres.abs() <= BODY_M {
        true => Ok((metres * f64::from(METRE)).round() as i32),
        false => Err(format!("{what} must be within {BODY_M} m, not {metres}").into()),
    }
}

/// A body in a place.
#[derive(Clone, Copy)]
struct Hull {
    at: [i32; 3],
    half_width: i32,
    height: i32,
}

impl Hull {
    /// From the first, up to but not including the second.
    fn span(&self, axis: usize) -> [i32; 2] {
        let reach = if axis == 1 { [0, self.height] } else { [-self.half_width, self.half_width] };
        reach.map(|by| self.at[axis] + by)
    }

    fn blocks(&self, axis: usize) -> std::ops::RangeInclusive<i32> {
        let [low, high] = self.span(axis);
        low.div_euclid(METRE)..=(high - 1).div_euclid(METRE)
    }

    /// Moves along one axis as far as it can. Returns whether that was the whole way.
    fn slide(&mut self, unit: &Unit, axis: usize, by: i32) -> Result<bool, Fault> {
        let ([low, high], within) = (self.span(axis), self.blocks(axis));
        let (mut layer, way) = (if by > 0 { *within.end() } else { *within.start() }, by.signum());
        let [u, v] = [1, 2].map(|other| (axis + other) % 3);
        loop {
            layer += way;
            let gap = if by > 0 { layer * METRE - high } else { low - (layer + 1) * METRE };
            if by == 0 || gap >= by.abs() {
                self.at[axis] += by;
                return Ok(true);
            }
            for (a, b) in self.blocks(u).flat_map(|a| self.blocks(v).map(move |b| (a, b))) {
                let mut at = BlockPos([0; 3]);
                (at.0[axis], at.0[u], at.0[v]) = (layer, a, b);
                let is_past_edge = !unit.contains(at) && self.is_within_world(unit, at, axis);
                if is_past_edge || unit.contains(at) && unit.is_solid(at)? {
                    self.at[axis] += gap * way;
                    return Ok(false);
                }
            }
        }
    }

    /// A body that was put down overhanging an edge may still move along it.
    fn is_within_world(&self, unit: &Unit, mut at: BlockPos, axis: usize) -> bool {
        at.0[axis] = self.at[axis].div_euclid(METRE);
        unit.contains(at)
    }

    fn stride(&mut self, unit: &Unit, [x, z]: [i32; 2]) -> Result<bool, Fault> {
        Ok(self.slide(unit, 0, x)? & self.slide(unit, 2, z)?)
    }

    fn is_on_ground(mut self, unit: &Unit) -> Result<bool, Fault> {
        self.slide(unit, 1, -1).map(|is_free| !is_free)
    }
}

impl Unit<'_> {
    fn hull(&self, id: EntityId, body: Body) -> Result<Hull, Fault> {
        if !(body.width > 0.0
            && body.height > 0.0
            && body.step >= 0.0
            && (0.0..=1000.0).contains(&body.gravity))
        {
            return Err(format!("{body:?} is not a body").into());
        }
        let (half_width, height) =
            (fixed("a width", body.width)? / 2, fixed("a height", body.height)?);
        let at = self.own_entity(id)?.transform.position.0;
        Ok(Hull { at, half_width: half_width.max(1), height: height.max(1) })
    }

    /// Moves an entity for one tick at `velocity`, in metres a second along x and z, and turns it
    /// that way. It slides along walls, takes steps, and falls, so call it every tick, even at rest.
    pub fn walk(&mut self, id: EntityId, body: Body, velocity: [f64; 2]) -> Result<Footing, Fault> {
        let (mut hull, entity) = (self.hull(id, body)?, self.own_entity(id)?);
        let (flight, mut rotation) = (entity.get(FLIGHT), entity.transform.rotation);
        let [x, z] = velocity.map(|speed| fixed("a stride", speed * self.tick_seconds()));
        let (stride, step) = ([x?, z?], fixed("a step", body.step)?);
        if stride != [0; 2] {
            rotation = Rotation::facing(velocity[0], velocity[1])?;
        }
        // Buried, it climbs out a block at a time.
        let feet = Position(hull.at).block();
        if self.is_solid(feet)? && self.contains(feet.offset([0, 1, 0])) {
            hull.at[1] = (feet.0[1] + 1) * METRE;
        }
        let (start, stood) = (hull, flight.is_none() && hull.is_on_ground(self)?);
        let mut is_blocked = !hull.stride(self, stride)?;
        if stood && is_blocked {
            let mut raised = start;
            raised.slide(self, 1, step)?;
            let is_clear = raised.stride(self, stride)?;
            let gone = |it: Hull| it.at[0].abs_diff(start.at[0]) + it.at[2].abs_diff(start.at[2]);
            if gone(raised) > gone(hull) {
                (hull, is_blocked) = (raised, !is_clear);
            }
        }
        let mut lowered = hull;
        let flight = if stood && !lowered.slide(self, 1, start.at[1] - hull.at[1] - step - 1)? {
            hull = lowered;
            None
        } else {
            self.fly(&mut hull, body.gravity, flight)?
        };
        self.move_to(id, Position(hull.at).metres(), rotation)?;
        match flight {
            Some(flight) => self.set(id, FLIGHT, &flight),
            None => self.unset(id, FLIGHT),
        }?;
        Ok(Footing { is_on_ground: flight.is_none(), is_blocked })
    }

    /// One tick along the arc. None once it has landed.
    fn fly(
        &self,
        hull: &mut Hull,
        gravity: f64,
        flight: Option<(i32, bool)>,
    ) -> Result<Option<(i32, bool)>, Fault> {
        let y = hull.at[1];
        let (top, is_rising) = flight.filter(|(top, _)| *top >= y).unwrap_or((y, false));
        // The fall in the first tick from the top. In n ticks it is n squared times that.
        let first =
            (gravity / 2.0 * self.tick_seconds().powi(2) * f64::from(METRE)).max(f64::MIN_POSITIVE);
        let ticks = (f64::from(top - y) / first).sqrt() + if is_rising { -1.0 } else { 1.0 };
        let by = (f64::from(top - y) - first * ticks * ticks)
            .clamp(-BODY_M * f64::from(METRE), BODY_M * f64::from(METRE));
        let by = if is_rising { by.round() } else { by.round().min(-f64::from(gravity > 0.0)) };
        Ok(match hull.slide(self, 1, by as i32)? {
            true => Some((top, is_rising && ticks > 0.0)),
            false if by > 0.0 => Some((hull.at[1], false)),
            false => None,
        })
    }

    /// Starts a jump that [`walk`](Self::walk) carries `height` metres up. Returns false, and
    /// does nothing, unless the entity is on the ground.
    pub fn jump(&mut self, id: EntityId, body: Body, height: f64) -> Result<bool, Fault> {
        let hull = self.hull(id, body)?;
        let can = self.own_entity(id)?.get(FLIGHT).is_none() && hull.is_on_ground(self)?;
        if can {
            self.set(id, FLIGHT, &(hull.at[1] + fixed("a jump", height)?, true))?;
        }
        Ok(can)
    }
}
