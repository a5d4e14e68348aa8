import { expect, test } from "vitest";
import { RecentText } from "../src/job/recent-text.ts";

test("recent text is the end of all that was written, and counts the rest", () => {
  const recent = new RecentText(10);
  let all = "";
  for (const size of [3, 0, 9, 7, 4, 15, 1, 50, 20, 2, 11]) {
    const text = Array.from({ length: size }, (_, n) => String.fromCharCode(0x4e00 + all.length + n)).join("");
    recent.append(text);
    all += text;
    expect(recent.toString()).toBe(all.slice(recent.dropped));
    expect(recent.length).toBeGreaterThanOrEqual(Math.min(10, all.length));
  }
});

test("its pieces split no character", () => {
  const [first, second] = [new RecentText(100_000), new RecentText(100_000)];
  first.append("a");
  second.append("😀".repeat(50_000));
  first.appendAll(second);
  expect(Buffer.concat([...first.pieces()].map((piece) => Buffer.from(piece))).toString()).toBe(
    `a${"😀".repeat(50_000)}`,
  );
});
