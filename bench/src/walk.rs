//! The motion that Everzone and its peer both simulate: seeded walks at varied speeds, which
//! turn every tick and go up and down hill.

/// Metres, and a yaw in degrees.
pub type Pose = ([f32; 3], f32);

/// Three numbers from 0 to 1.
fn draw(key: u64) -> [f32; 3] {
    let z = (key ^ key >> 31).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    [16, 32, 48].map(|shift| f32::from((z >> shift) as u16) / 65536.0)
}

pub fn start(walker: u64, size_m: f32) -> Pose {
    let [x, z, yaw] = draw(!walker);
    ([1.0 + x * (size_m - 2.0), 8.0, 1.0 + z * (size_m - 2.0)], yaw * 360.0)
}

/// One tick at 20 Hz. Each walker picks a speed, a rate of turn and a slope every two seconds.
#[inline]
pub fn step(walker: u64, tick: u64, size_m: f32, ([x, y, z], yaw): Pose) -> Pose {
    let [speed, turn, slope] = draw((walker << 20) ^ ((tick + walker) / 40));
    let metres = (1.0 + 5.0 * speed) / 20.0;
    let yaw = yaw + (0.5 + 9.0 * (turn - 0.5).abs()).copysign(turn - 0.5);
    let (sin, cos) = yaw.to_radians().sin_cos();
    let (x, z) = (x + sin * metres, z + cos * metres);
    let inside = [x, z].map(|axis| axis.clamp(0.5, size_m - 0.5));
    let y = (y + (slope - 0.5) * metres).clamp(0.0, 64.0);
    ([inside[0], y, inside[1]], if inside == [x, z] { yaw } else { yaw + 150.0 })
}
