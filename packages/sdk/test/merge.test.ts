import fc from "fast-check";
import { expect, test } from "vitest";
import { mergePatch } from "../src/model/merge-fields.ts";
import { mergeLines } from "../src/model/merge-lines.ts";

const lines = (letters) => [...letters].join("\n");

test.for([
  ["distant lines", "abcd", "Abcd", "abcD", "AbcD", false],
  ["neighbouring lines", "abc", "Abc", "aBc", "ABc", false],
  ["two appended lines", "a", "ax", "ay", "axy", false],
  ["two first descriptions", "", "x", "y", "xy", false],
  ["the same edit twice", "abc", "aXcD", "aXc", "aXcD", false],
  ["an insertion into what the other deleted", "abcd", "abXcd", "ad", "aXd", false],
  ["one line changed by both", "abc", "aXc", "aYc", "aYc", true],
  ["one shared line among several", "abc", "XYc", "aZW", "XZW", true],
  ["a change to a deleted line", "abc", "ac", "aYc", "aYc", true],
])("%s", ([, from, current, to, text, collided]) => {
  expect(mergeLines(lines(current), { from: lines(from), to: lines(to) })).toEqual({ text: lines(text), collided });
});

test("an editor that changes line endings collides with nothing", () => {
  const { text, collided } = mergeLines("a\nB\nc", { from: "a\nb\nc", to: "a\r\nb\r\nC" });
  expect([text, collided]).toEqual(["a\nB\nC", false]);
});

test("a text that was rewritten beyond comparing still merges with an edit elsewhere", () => {
  const numbered = (mark) => Array.from({ length: 20_000 }, (_, n) => `${mark}${n}`).join("\n");
  const [from, to] = [`top\n${numbered("a")}`, `top\n${numbered("b")}`];

  expect(mergeLines(from.replace("top", "TOP"), { from, to }).text === to.replace("top", "TOP")).toBe(true);
});

test("our new lines always stay, and theirs unless a collision is reported", () => {
  const script = fc.array(fc.constantFrom("keep", "keep", "drop", "change", "insert"), { minLength: 8, maxLength: 8 });
  const apply = (steps, side) =>
    steps.flatMap((step, n) => ({ keep: `o${n}`, drop: [], change: side + n, insert: [side + n, `o${n}`] })[step]);
  fc.assert(
    fc.property(script, script, (a, b) => {
      const [ours, theirs] = [apply(a, "a"), apply(b, "b")];
      const from = apply(Array(8).fill("keep"), "").join("\n");
      const { text, collided } = mergeLines(theirs.join("\n"), { from, to: ours.join("\n") });
      const merged = text.split("\n");
      const kept = [...ours, ...(collided ? [] : theirs)].filter(
        (line) => line[0] !== "o" || (ours.includes(line) && theirs.includes(line)),
      );
      expect(merged).toEqual(expect.arrayContaining(kept));
      expect(new Set(merged).size).toBe(merged.length);
    }),
    { seed: 4, numRuns: 1000 },
  );
});

test("criteria keep both sides' ticks, additions and removals", () => {
  const criteria = (text) => ({ criteria: [...text].map((c) => ({ text: c.toLowerCase(), done: c < "a" })) });

  expect(mergePatch(criteria("abCd"), criteria("Abcdx"), criteria("aBCy")).set).toEqual(criteria("ABcxy"));
  expect(mergePatch(criteria("aa"), criteria("aA"), criteria("zAa")).set).toEqual(criteria("zAA"));
});
