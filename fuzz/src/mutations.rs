//! Changes to valid input, of the kinds that parsers get wrong.

use fastrand::Rng;

/// The ends of each type of number, as text.
pub(crate) const NUMERALS: [&str; 12] = [
    "0",
    "-1",
    "65536",
    "2147483647",
    "-2147483648",
    "4294967295",
    "9223372036854775808",
    "18446744073709551615",
    "999999999999",
    "1e308",
    "5e-324",
    "NaN",
];

pub(crate) const WORDS: [&[u8]; 20] = [
    // The same in LEB128.
    b"\xff\xff\x03",
    b"\xfe\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
    // And in CBOR, with false lengths, an array with no end, NaN and a bignum.
    b"\x1a\x7f\xff\xff\xff",
    b"\x3a\x7f\xff\xff\xff",
    b"\x1b\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\x5a\xff\xff\xff\xff",
    b"\x99\xff\xff",
    b"\xba\x7f\xff\xff\xff",
    b"\x9f",
    b"\xf9\x7e\x00",
    b"\xc2\x49\x01\0\0\0\0\0\0\0\0",
    b"[",
    b"{\"a\":",
    b"\\ud800",
    b"\\u0000",
    "ǰ\u{323}".as_bytes(),
    "\u{fdfa}".as_bytes(),
];

/// A seed with a few changes, or now and then mere noise.
pub fn mutate(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    if random.u8(..20) == 0 {
        return (0..random.usize(..64)).map(|_| random.u8(..)).collect();
    }
    let mut bytes = random.choice(seeds).expect("there are seeds").clone();
    for _ in 0..random.choice([1, 1, 1, 2, 4]).unwrap() {
        let at = random.usize(..=bytes.len());
        let run = |is_in: fn(&u8) -> bool| bytes[at..].iter().take_while(|it| is_in(it)).count();
        let word = random.choice(WORDS).unwrap();
        let (start, len, with) = match random.u8(..10) {
            0 => (at, 1, vec![random.u8(..)]),
            1 => (at, 1, vec![random.u8(..8)]),
            2 => (at, random.usize(..8), Vec::new()),
            3 => (at, bytes.len(), Vec::new()),
            4 => (at, random.usize(..2), word.repeat(random.usize(..300))),
            5 => {
                let other = random.choice(seeds).unwrap();
                (at, random.usize(..32), other[random.usize(..=other.len())..].into())
            }
            6 | 7 => (at, 1 + run(|byte| *byte >= 0x80), word.into()),
            _ => {
                let start = at + run(|byte| !byte.is_ascii_digit());
                let len = bytes[start..].iter().take_while(|it| it.is_ascii_digit()).count();
                (start, len, random.choice(NUMERALS).unwrap().into())
            }
        };
        bytes.splice(start..bytes.len().min(start + len), with);
    }
    bytes
}
