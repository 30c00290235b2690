//! The shape of the ground. It uses only arithmetic that every host rounds alike.

use everzone_world::Random;
use serde::Deserialize;

/// The depth of dirt over the hills' stone.
pub(crate) const SOIL_M: i32 = 3;
/// Each layer of noise, as width and height in metres. Together they rise by under a block
/// per block, so every slope can be walked.
const OCTAVES: [(i32, f64); 2] = [(64, 14.0), (16, 2.5)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Terrain {
    Hills,
    /// Dirt up to y = 0.
    Flat,
}

impl Terrain {
    /// The y of a column's highest generated block.
    pub fn height(self, seed: u64, x: i32, z: i32) -> i32 {
        let layer = |(width, height)| height * noise(seed, width, x, z);
        match self {
            Self::Hills => OCTAVES.map(layer).iter().sum::<f64>() as i32,
            Self::Flat => 0,
        }
    }
}

/// Value noise from 0 to 1: random heights on a grid `width` apart, smoothly blended.
fn noise(seed: u64, width: i32, x: i32, z: i32) -> f64 {
    let corner = |dx: i32, dz: i32| {
        let (x, z) = (x.div_euclid(width) + dx, z.div_euclid(width) + dz);
        Random::keyed([seed, width as u64, x as u64, z as u64]).fraction()
    };
    let blend = |from: f64, to: f64, metre: i32| {
        let t = f64::from(metre.rem_euclid(width)) / f64::from(width);
        from + (to - from) * t * t * (3.0 - 2.0 * t)
    };
    blend(blend(corner(0, 0), corner(1, 0), x), blend(corner(0, 1), corner(1, 1), x), z)
}
