// A colour for any name. Common words have fitting ones, and the rest get one by hash.

/** @typedef {[red: number, green: number, blue: number]} Colour */

/** @type {Map<string, number>} */
const WORDS = new Map(
  Object.entries({
    air: 0x0b1016,
    apple: 0xe5484d,
    brick: 0xb5573f,
    bush: 0x6fa04c,
    chest: 0xf2b632,
    clay: 0xa9917f,
    coal: 0x33363b,
    dirt: 0x94673f,
    fire: 0xff7a1a,
    flower: 0xe879b9,
    gem: 0x5ad7f0,
    glass: 0xbfe3ee,
    gold: 0xf7cd3d,
    grass: 0x5b8148,
    gravel: 0x8b8680,
    ice: 0xa8d8f0,
    instance: 0xc79bff,
    iron: 0xc9ccd1,
    lava: 0xf0501e,
    leaves: 0x3a7a3c,
    log: 0x7a5632,
    pile: 0xf7cd3d,
    planks: 0xd09a5b,
    rock: 0x8d949b,
    sand: 0xdcc88f,
    snow: 0xf0f4f8,
    stone: 0xb4bac2,
    tnt: 0xf03e3e,
    tree: 0x24552f,
    water: 0x3b8fe8,
    wood: 0xd09a5b,
    red: 0xe5484d,
    blue: 0x3b82f6,
    green: 0x3fb950,
    yellow: 0xf7cd3d,
  }),
);

/** @param {string} name @returns {Colour} */
export function colourOf(name) {
  const known = name
    .toLowerCase()
    .split(/[^a-z]+/)
    .map((word) => WORDS.get(word))
    .find(Boolean);
  if (known) return [known >> 16, (known >> 8) & 255, known & 255];
  const hash = [...name].reduce(
    (hash, letter) => Math.imul(hash ^ letter.charCodeAt(0), 16777619),
    2166136261,
  );
  const wave = (/** @type {number} */ third) =>
    Math.round(165 + 75 * Math.cos(((hash >>> 8) / 2 ** 24 + third / 3) * 2 * Math.PI));
  return [wave(0), wave(1), wave(2)];
}

/**
 * Untouched dirt is drawn grown over, so that dug and placed dirt stands out.
 * @param {string} name
 */
export const groundColour = (name) => colourOf(name === "dirt" ? "grass" : name);

/** @param {string} name */
export const cssColour = (name) => `rgb(${colourOf(name)})`;

/** The page's own colours, as in its style sheet. */
export const TONES = {
  good: "#5eead4",
  warn: "#fbbf24",
  bad: "#fb7185",
  plain: "#ffffff",
  dark: "#0b1016",
};
