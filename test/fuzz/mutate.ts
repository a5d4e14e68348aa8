import { expect, vi } from "vitest";
import { OpenMatesError } from "../../packages/protocol/src/index.ts";
import { seeded } from "../../soak/random.mjs";

const SEED = process.env.FUZZ_SEED ?? "1";
const SCALE = Number(process.env.FUZZ_SCALE ?? 1);
/** Far above any honest cost, so that only a hang or a blow-up passes it. */
const MOST_CPU_MS = 3000;

vi.setConfig({ testTimeout: 120_000 * SCALE });

const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);
const ODD_TEXTS = [
  ...[
    "",
    " ",
    "\0",
    "\r",
    "\n",
    "\ud800",
    "\ufeff",
    "\x1b[2J",
    '"',
    "'",
    ",",
    ";",
    "\\",
    "%",
    "../..",
    "---\n",
    "*a",
    "&a",
  ],
  ...["__proto__", "constructor", "toString", "0", "-1", "1e999", "9999-99-99", "2027-02-31", "275761-01-01T00:00:00Z"],
  ...["0".repeat(64), "00000000-0000-0000-0000-000000000000", "0 0 31 2 *", "* * * * *"],
  ...["a", " ", "(", "9", "\n", "<!--", "a,"].map((unit) => unit.repeat(20_000)),
];
const ODD_VALUES = [
  ...ODD_TEXTS,
  ...[null, true, false, 0, 1, -1, 0.5, 2 ** 31, 253_402_300_799, 2 ** 53 - 1, 1e308],
  ...[[], {}, [null], [[]], [{}], nested(40), nested(1500), { toString: 1, valueOf: 1 }, { length: 1e9 }],
  JSON.parse('{"__proto__": {"polluted": true}}'),
];

function placesIn(holder) {
  return Object.keys(holder).flatMap((key) => [
    [holder, key],
    ...(holder[key] && typeof holder[key] === "object" ? placesIn(holder[key]) : []),
  ]);
}

/** Damages good input a little, so that most of it still gets past the first check. */
function mutator(below) {
  const pick = (items) => items[below(items.length)];
  function spliced(whole, insertion, join) {
    const from = below(whole.length + 1);
    const to = from + below(pick([1, 2, 8, whole.length + 1]));
    const middle = pick([
      insertion,
      insertion,
      whole.slice(0, 0),
      join([whole.slice(from, to), whole.slice(from, to)]),
    ]);
    return join([whole.slice(0, from), middle, whole.slice(to)]);
  }
  const text = (good) => spliced(good, pick(ODD_TEXTS), (parts) => parts.join(""));
  return {
    below,
    pick,
    text,
    bytes(good) {
      const odd = Buffer.from(pick([[below(256)], [0, 0, 0, 0], [255, 255, 255, 255], [127, 255, 255, 255]]));
      if (below(2)) return spliced(Buffer.from(good), odd, Buffer.concat);
      const copy = Buffer.from(good);
      odd.copy(copy, below(copy.length + 1));
      return copy;
    },
    json(good) {
      const root = { value: JSON.parse(JSON.stringify(good)) };
      const places = placesIn(root);
      for (let left = 1 + below(2); left > 0; left--) {
        const [[holder, key], [other, otherKey]] = [pick(places), pick(places)];
        const old = holder[key];
        holder[key] = pick([
          () => pick(ODD_VALUES),
          () => pick(ODD_VALUES),
          () => undefined,
          () => JSON.parse(JSON.stringify(other[otherKey] ?? null)),
          () => (typeof old === "string" ? text(old) : Array.isArray(old) ? [...old, ...old] : [old]),
        ])();
      }
      return JSON.parse(JSON.stringify(root.value ?? null));
    },
  };
}

/** Whether an error is one that the product meant to give. */
export function isRefusal(error) {
  return error instanceof OpenMatesError && !["INTERNAL_ERROR", "STORAGE_ERROR"].includes(error.code);
}

/** Resolves with undefined if the product refuses. */
export const unlessRefused = (call) => call.catch((error) => (isRefusal(error) ? undefined : Promise.reject(error)));

/**
 * Gives `run` each input that `make` makes. It may return or refuse; any other error, or a long time, fails the test.
 * `FUZZ_SEED` gives other inputs, and `FUZZ_SCALE` multiplies their number.
 */
export async function fuzz(count, make, run) {
  const mutate = mutator(seeded(`${SEED} ${expect.getState().currentTestName}`));
  const faults = new Map();
  const tally = { taken: 0, refused: 0 };
  for (let left = count * SCALE; left > 0; left--) {
    const input = await make(mutate);
    const note = (fault) =>
      faults.set(
        fault,
        JSON.stringify(input)
          ?.replace(/(.{1,6}?)\1{20,}/g, "$1…")
          .slice(0, 900),
      );
    const before = process.cpuUsage();
    try {
      await run(input);
      tally.taken++;
    } catch (error) {
      if (isRefusal(error)) tally.refused++;
      else note(String(error.stack).split("\n").slice(0, 3).join(" ").slice(0, 400));
    }
    if (process.cpuUsage(before).user > MOST_CPU_MS * 1000) note("It took too long");
  }
  expect([...faults].slice(0, 5)).toEqual([]);
  expect({}.polluted).toBeUndefined();
  return tally;
}
