//! A game of entities that walk, and players who stand and watch.

use crate::walk;
use everzone::{EntityId, Game, Name, Outcome, Random, Rotation, Setup, Spawn, Unit};

pub struct Herd {
    pub walkers: u64,
    pub size_m: f32,
    /// Players stand no nearer than this to the world's edge.
    pub inset_m: f64,
    pub humanoid: bool,
}

impl Game for Herd {
    const NAME: &'static str = "herd";
    type Config = ();
    type Action = ();
    type Input = ();
    type Event = ();

    fn new((): (), setup: Setup) -> Result<Self, String> {
        Ok(Self { walkers: 0, size_m: setup.size as f32, inset_m: 0.0, humanoid: false })
    }

    fn avatar(&self, _: Name, random: &mut Random) -> Spawn {
        let room = f64::from(self.size_m) - 2.0 * self.inset_m;
        let [x, z] = [(); 2].map(|()| self.inset_m + room * random.fraction());
        let avatar = Spawn::new(Name::new("viewer"), [x, 0.0, z]);
        if self.humanoid { avatar.humanoid() } else { avatar }
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        (0..self.walkers).try_for_each(|walker| {
            let (position, yaw) = walk::start(walker, self.size_m);
            let spawn = Spawn::new(Name::new("walker"), position.map(f64::from));
            unit.spawn(spawn.rotation([yaw.into(), 0.0, 0.0]).active()).map(drop)
        })
    }

    fn action(&self, _: &mut Unit, _: EntityId, (): ()) -> Outcome {
        Ok(())
    }

    fn update(&self, unit: &mut Unit, id: EntityId) -> Outcome {
        let now = unit.entity(id)?.transform;
        let pose = (now.position.metres().as_vec3().into(), now.rotation.degrees()[0] as f32);
        let (position, yaw) = walk::step(id.0 & 0xff_ffff, unit.time(), self.size_m, pose);
        let rotation = Rotation::from_degrees([yaw.into(), 0.0, 0.0])?;
        unit.move_to(id, position.map(f64::from).into(), rotation)
    }
}
