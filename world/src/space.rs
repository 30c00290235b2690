//! Places and orientations, in fixed point so that every copy is exact and none is NaN.

use crate::{
    Fault,
    limits::{CHUNK_M, FLOOR_M, HEIGHT_M, WORLD_M},
};
use glam::{DQuat, DVec2, DVec3, EulerRot};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Rounds half to even, and keeps the low 32 bits. Adding 1.5 × 2⁵² leaves a value under 2⁵¹ as an
/// integer in the mantissa; `f64::round` is a library call on baseline x86-64.
#[inline]
fn round(value: f64) -> i32 {
    (value + (3u64 << 51) as f64).to_bits() as i32
}

#[cold]
fn refuse(x: f64, y: f64, z: f64, why: &str) -> Fault {
    format!("{:?} {why}", [x, y, z]).into()
}

/// A point, in 1/1024 m. x and z lie along the ground and y is up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position(pub [i32; 3]);

impl Position {
    /// Its steps in a metre.
    pub const PER_METRE: i32 = 1024;

    /// Refuses what is not finite or lies beyond any world.
    #[inline]
    pub fn from_metres(metres: impl Into<DVec3>) -> Result<Self, Fault> {
        let metres @ [x, y, z] = metres.into().to_array();
        if !metres.iter().all(|m| m.abs() <= f64::from(WORLD_M)) {
            return Err(refuse(x, y, z, "is outside the world"));
        }
        Ok(Self(metres.map(|m| round(m * f64::from(Self::PER_METRE)))))
    }

    /// Exactly.
    #[inline]
    pub fn metres(self) -> DVec3 {
        self.0.map(|unit| f64::from(unit) / f64::from(Self::PER_METRE)).into()
    }

    /// The block that it is in.
    #[inline]
    pub fn block(self) -> BlockPos {
        BlockPos(self.0.map(|unit| unit >> Self::PER_METRE.ilog2()))
    }

    /// The chunk that it is in.
    #[inline]
    pub fn chunk(self) -> ChunkPos {
        self.block().chunk()
    }
}

/// Yaw about y, then pitch about x, then roll about z, each in 4,096 steps a turn.
/// That is within 0.14° of any orientation, and a turn about one axis changes one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rotation(pub [u16; 3]);

impl Rotation {
    /// In a whole turn.
    pub const STEPS: u16 = 4096;

    /// From `[yaw, pitch, roll]`. Refuses what is not finite.
    #[inline]
    pub fn from_degrees(degrees: [f64; 3]) -> Result<Self, Fault> {
        if !degrees.iter().all(|angle| angle.abs() < 1e12) {
            return Err(refuse(degrees[0], degrees[1], degrees[2], "is not a rotation"));
        }
        let steps = |angle: f64| round(angle * (f64::from(Self::STEPS) / 360.0)) as u16;
        Ok(Self(degrees.map(|angle| steps(angle) % Self::STEPS)))
    }

    /// Refuses what is zero or not finite.
    pub fn from_quat(quat: DQuat) -> Result<Self, Fault> {
        // These point at half of yaw + roll and of yaw - roll. Near gimbal lock one shrinks to
        // noise, harmlessly; `to_euler` there lets the noise into both.
        let [x, y, z, w] = quat.normalize().to_array();
        let (sum, difference) = (DVec2::new(w - x, y + z), DVec2::new(w + x, y - z));
        let tilt = DVec2::new(sum.length(), difference.length());
        let [sum, difference, tilt] = [sum, difference, tilt].map(|it| it.to_angle().to_degrees());
        Self::from_degrees([sum + difference, 2.0 * tilt - 90.0, sum - difference])
    }

    /// `[yaw, pitch, roll]`, each from 0 up to 360.
    #[inline]
    pub fn degrees(self) -> [f64; 3] {
        self.0.map(|steps| f64::from(steps) * (360.0 / f64::from(Self::STEPS)))
    }

    /// Within one turn, which is all that packed motion carries.
    #[inline]
    pub(crate) fn wrapped(self) -> Self {
        Self(self.0.map(|steps| steps % Self::STEPS))
    }

    /// Upright, and turned so that +z points along `x` and `z`.
    pub fn facing(x: f64, z: f64) -> Result<Self, Fault> {
        Self::from_degrees([DVec2::new(z, x).to_angle().to_degrees(), 0.0, 0.0])
    }

    /// As a unit quaternion.
    pub fn quat(self) -> DQuat {
        let [yaw, pitch, roll] = self.degrees().map(f64::to_radians);
        DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll)
    }
}

/// A place and an orientation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transform {
    /// In the world, or for a bone, relative to its entity.
    pub position: Position,
    /// Likewise.
    pub rotation: Rotation,
}

impl Transform {
    #[inline]
    pub(crate) fn checked(metres: DVec3, rotation: Rotation) -> Result<Self, Fault> {
        let rotation = rotation.wrapped();
        Ok(Self { position: Position::from_metres(metres)?, rotation })
    }
}

impl From<Position> for Transform {
    fn from(position: Position) -> Self {
        Self { position, rotation: Rotation::default() }
    }
}

/// The block that spans `[x, x + 1)` metres on each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockPos(pub [i32; 3]);

impl BlockPos {
    /// The chunk that it is in.
    #[inline]
    pub fn chunk(self) -> ChunkPos {
        ChunkPos([self.0[0] >> CHUNK_M.ilog2(), self.0[2] >> CHUNK_M.ilog2()])
    }

    /// In metres.
    pub fn centre(self) -> DVec3 {
        self.0.map(|metre| f64::from(metre) + 0.5).into()
    }

    /// Saturates rather than overflow.
    pub fn offset(self, by: [i32; 3]) -> Self {
        Self([0, 1, 2].map(|axis| self.0[axis].saturating_add(by[axis])))
    }

    /// Whether it is between the floor and the ceiling, and so has an [`index`](Self::index).
    #[inline]
    pub fn is_within_height(self) -> bool {
        (FLOOR_M..FLOOR_M + HEIGHT_M).contains(&self.0[1])
    }

    /// Where the block lies in its chunk: column by column (z, then x), each from the floor up.
    #[inline]
    pub fn index(self) -> u16 {
        let [x, y, z] = self.0;
        let column = z.rem_euclid(CHUNK_M) * CHUNK_M + x.rem_euclid(CHUNK_M);
        (column * HEIGHT_M + (y - FLOOR_M)) as u16
    }
}

impl fmt::Display for BlockPos {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// A 16 × 16 m column, as `[x, z]`: a chunk of blocks, and a cell of interest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChunkPos(pub [i32; 2]);

impl ChunkPos {
    /// The inverse of [`BlockPos::index`].
    pub fn block(self, index: u16) -> BlockPos {
        let (column, y) = (i32::from(index) / HEIGHT_M, i32::from(index) % HEIGHT_M);
        let [x, z] = self.0.map(|axis| axis * CHUNK_M);
        BlockPos([x + column % CHUNK_M, y + FLOOR_M, z + column / CHUNK_M])
    }

    /// The square of cells within `radius` of this one, which may reach outside the world.
    pub fn around(self, radius: i32) -> impl Iterator<Item = ChunkPos> {
        let [x, z] = self.0;
        Self([x - radius, z - radius]).through(Self([x + radius, z + radius]))
    }

    /// The rectangle of cells from this corner to `last`, both included.
    pub fn through(self, last: Self) -> impl Iterator<Item = ChunkPos> {
        let ([x0, z0], [x1, z1]) = (self.0, last.0);
        (z0..=z1).flat_map(move |z| (x0..=x1).map(move |x| ChunkPos([x, z])))
    }

    /// Steps between two cells, where a diagonal step counts as one.
    #[inline]
    pub fn distance(self, other: Self) -> i32 {
        (self.0[0] - other.0[0]).abs().max((self.0[1] - other.0[1]).abs())
    }
}

impl fmt::Display for ChunkPos {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}
