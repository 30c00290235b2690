//! Capture the flag. The open world is a lobby, and whoever hosts a match can rewind it.

mod round;

use everzone::*;
use round::Round;
use serde::{Deserialize, Serialize};

const PORTAL: Name = Name::new("portal");
const MATCH: Field<ZoneId> = Field::server("match");

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Action {
    /// Starts a match, and leaves a portal to it for a minute.
    Host,
    /// Goes through the nearest portal.
    Join,
}

fn run(unit: &mut Unit, player: EntityId, way: [f64; 2]) -> Outcome {
    unit.walk(player, Body::PERSON, (DVec2::from(way).clamp_length_max(1.0) * 6.0).into()).map(drop)
}

struct Lobby;

impl Game for Lobby {
    const NAME: &'static str = "flags";
    type Config = ();
    type Action = Action;
    type Input = [f64; 2];
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(0, Name::new("paving"));
    }

    fn arena(&self, _: Options) -> Result<Arena, Fault> {
        Ok(Arena::new(Round, round::SIZE_M))
    }

    fn input(&self, unit: &mut Unit, player: EntityId, &way: &[f64; 2]) -> Outcome {
        run(unit, player, way)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, action: Action) -> Outcome {
        let at = unit.entity(player)?.position();
        let portal = unit.entities_near(at, 30.0)?.iter().find_map(|it| it.get(MATCH));
        let id = match (action, portal) {
            (Action::Join, portal) => portal.ok_or("nobody near is hosting")?,
            (Action::Host, Some(_)) => return Err("a portal is open here already".into()),
            (Action::Host, None) => {
                let id = unit.start_match(unit.author(), &())?;
                let portal = unit.spawn(Spawn::new(PORTAL, at).field(MATCH, &id))?;
                unit.send(portal, unit.ticks(60.0), &())?;
                id
            }
        };
        unit.enter_match(player, id)
    }

    fn message(&self, unit: &mut Unit, portal: EntityId, (): ()) -> Outcome {
        unit.despawn(portal)
    }
}

fn main() -> std::process::ExitCode {
    App::<Lobby>::new().pages(pages!("web")).run()
}

#[cfg(test)]
mod tests;
