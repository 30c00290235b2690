//! Wolves gather round each player and chase them, wherever they run. Stones drive them off.

mod runner;

use everzone::*;
use serde::{Deserialize, Serialize};

const WOLF: Name = Name::new("wolf");
const STONE: Name = Name::new("stone");
const PELT: Name = Name::new("pelt");
const EATEN: Name = Name::new("eaten");

const HEALTH: Field<u8> = Field::public("health");
const IS_CHEWING: Field<bool> = Field::server("chewing");
const IS_WINDED: Field<bool> = Field::owner("winded");
/// Who threw a stone, and which way.
const THROW: Field<(EntityId, [f64; 3])> = Field::server("throw");

const CAMP: [f64; 3] = [40.5, 1.0, 40.5];
const WOLF_BODY: Body = Body { width: 0.8, height: 0.9, ..Body::PERSON };
const SCENT_M: f64 = 40.0;

/// The `[game]` table of `cluster.toml`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wilds {
    /// Wolves that gather round one player.
    pack: usize,
    /// In metres a second. A player runs at 5.
    wolf_speed: f64,
}

impl Default for Wilds {
    fn default() -> Self {
        Self { pack: 3, wolf_speed: 4.5 }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Action {
    Throw { toward: [f64; 2] },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Recover,
    Land,
    Pelt,
}

impl Wilds {
    /// About every two seconds.
    fn gather(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        let (at, odds) = (unit.entity(player)?.position(), unit.ticks(2.0));
        if unit.random().below(odds) > 0 {
            return Ok(());
        }
        let den = at
            + DQuat::from_rotation_y(unit.random().fraction() * std::f64::consts::TAU)
                * DVec3::X
                * 20.0;
        let pack = unit.entities_near(at, SCENT_M)?.iter().filter(|it| it.kind == WOLF).count();
        if pack < self.pack && unit.contains(Position::from_metres(den)?.block()) {
            unit.spawn(Spawn::new(WOLF, den.with_y(2.0)).active())?;
        }
        Ok(())
    }

    fn hunt(&self, unit: &mut Unit, wolf: EntityId) -> Outcome {
        let at = unit.entity(wolf)?.position();
        let near = unit.entities_near(at, SCENT_M)?;
        let Some(prey) = near.into_iter().find(|it| it.player().is_some()) else {
            return unit.despawn(wolf);
        };
        let (way, health, prey) = (prey.position() - at, prey.get(HEALTH).unwrap_or(0), prey.id);
        if way.length() > 1.5 {
            let run = way.with_y(0.0).normalize_or_zero() * self.wolf_speed;
            return unit.walk(wolf, WOLF_BODY, [run.x, run.z]).map(drop);
        }
        if unit.entity(wolf)?.get(IS_CHEWING).is_some() {
            return Ok(());
        }
        unit.cause(Name::new("bite"));
        unit.set(wolf, IS_CHEWING, &true)?;
        unit.send(wolf, unit.ticks(1.0), &Event::Recover)?;
        if health > 1 {
            return unit.set(prey, HEALTH, &(health - 1));
        }
        unit.tell(To::Everyone, EATEN, &unit.entity(prey)?.player())?;
        unit.set(prey, HEALTH, &10)?;
        unit.teleport(prey, CAMP.into())
    }

    fn fly(&self, unit: &mut Unit, stone: EntityId) -> Outcome {
        let entity = unit.entity(stone)?;
        let (thrower, way) = entity.get(THROW).ok_or("nobody threw it")?;
        let (from, way, reach) = (entity.position(), DVec3::from(way), 20.0 * unit.tick_seconds());
        let hit =
            unit.entities_along(from, way, reach, 1.0)?.into_iter().find(|it| it.kind == WOLF);
        if let Some(wolf) = hit.map(|it| it.id) {
            unit.despawn(wolf)?;
            // The thrower may be far off by now.
            unit.send(thrower, 0, &Event::Pelt)?;
        } else if let to = from + way * reach
            && unit.contains(Position::from_metres(to)?.block())
            && unit.raycast(from, way, reach)?.is_none()
        {
            return unit.move_to(stone, to, Rotation::default());
        }
        unit.despawn(stone)
    }
}

impl Game for Wilds {
    const NAME: &'static str = "wolves";
    type Config = Self;
    type Action = Action;
    type Input = [f64; 2];
    type Event = Event;

    fn new(config: Self, _: Setup) -> Result<Self, String> {
        match config.wolf_speed {
            0.0..=20.0 => Ok(config),
            speed => Err(format!("wolf_speed is {speed}, and must be from 0 to 20")),
        }
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(0, Name::new("snow"));
    }

    fn scenery(&self, x: f64, z: f64, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("pine"), [x, 1.0, z])
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), CAMP).field(HEALTH, &10).active()
    }

    fn input(&self, unit: &mut Unit, player: EntityId, &way: &[f64; 2]) -> Outcome {
        unit.walk(player, Body::PERSON, (DVec2::from(way).clamp_length_max(1.0) * 5.0).into())
            .map(drop)
    }

    fn action(
        &self,
        unit: &mut Unit,
        player: EntityId,
        Action::Throw { toward }: Action,
    ) -> Outcome {
        let thrower = unit.entity(player)?;
        if thrower.get(IS_WINDED).is_some() {
            return Err("catch your breath".into());
        }
        let from = thrower.position() + DVec3::Y * 0.5;
        let way = (DVec3::new(toward[0], from.y, toward[1]) - from)
            .try_normalize()
            .ok_or("aim somewhere")?;
        let stone = unit.spawn(
            Spawn::new(STONE, from).field(THROW, &(player, way.into())).active().transient(),
        )?;
        unit.send(stone, unit.ticks(1.0), &Event::Land)?;
        unit.set(player, IS_WINDED, &true)?;
        unit.send(player, unit.ticks(0.5), &Event::Recover)
    }

    fn update(&self, unit: &mut Unit, entity: EntityId) -> Outcome {
        match unit.entity(entity)?.kind {
            WOLF => self.hunt(unit, entity),
            STONE => self.fly(unit, entity),
            _ => self.gather(unit, entity),
        }
    }

    fn message(&self, unit: &mut Unit, entity: EntityId, event: Event) -> Outcome {
        match event {
            Event::Recover => unit.unset(entity, IS_CHEWING).and(unit.unset(entity, IS_WINDED)),
            Event::Land => unit.despawn(entity),
            Event::Pelt => unit.mint(entity, PELT, 1),
        }
    }

    /// A message to a player who is offline is dropped.
    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        unit.unset(player, IS_WINDED)
    }
}

fn main() -> std::process::ExitCode {
    App::<Wilds>::new().pages(pages!("web")).bots(runner::Runner::new).run()
}

#[cfg(test)]
mod tests;
