//! Walk about, pick up gems, and spend them on blocks.

use everzone::*;
use serde::{Deserialize, Serialize};

const GEM: Name = Name::new("gem");

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Action {
    Build { at: BlockPos },
}

struct Rules;

impl Game for Rules {
    const NAME: &'static str = "gems";
    type Config = ();
    type Action = Action;
    type Input = [f64; 2];
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, _x: i32, _z: i32, column: &mut Column) {
        column.fill_to(0, Name::new("grass"));
    }

    fn scenery(&self, x: f64, z: f64, _: &mut Random) -> Spawn {
        Spawn::new(GEM, [x, 1.0, z])
    }

    fn input(&self, unit: &mut Unit, player: EntityId, &way: &[f64; 2]) -> Outcome {
        unit.walk(player, Body::PERSON, (DVec2::from(way).clamp_length_max(1.0) * 5.0).into())?;
        let near = unit.entities_near(unit.entity(player)?.position(), 1.0)?;
        let Some(gem) = near.iter().find(|it| it.kind == GEM).map(|it| it.id) else {
            return Ok(());
        };
        unit.despawn(gem)?;
        unit.mint(player, GEM, 1)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, Action::Build { at }: Action) -> Outcome {
        if unit.entity(player)?.position().distance(at.centre()) > 8.0 || unit.is_solid(at)? {
            return Err("you cannot build there".into());
        }
        unit.burn(player, GEM, 1)?;
        unit.set_block(at, Name::new("brick"))
    }
}

fn main() -> std::process::ExitCode {
    App::<Rules>::new().pages(pages!("web")).run()
}

#[cfg(test)]
mod tests;
