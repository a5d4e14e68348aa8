import { expect, onTestFinished, test, vi } from "vitest";
import { KEPT_CHARACTERS, NO_BLOCKS, withText } from "../src/app/runs/blocks.ts";
import { batching } from "../src/backend/batch.ts";

test("streamed text goes at once, then in batches, and none is lost", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const passed = [];
  const texts = batching((text) => passed.push(text));
  for (let word = 0; word < 1000; word++) {
    texts.add("w ");
    vi.advanceTimersByTime(1);
  }
  texts.flush();

  expect(passed[0]).toBe("w ");
  expect(passed).toHaveLength(11);
  expect(passed.join("")).toBe("w ".repeat(1000));
});

test("a run's output keeps its end, and more of it leaves the earlier blocks as they are", () => {
  let [blocks, all] = [NO_BLOCKS, ""];
  for (const lines of [1, 30_000, 5, 900, 2000, 1]) {
    const more = Array.from({ length: lines }, (_, line) => `${all.length} ${line}\n`).join("");
    const before = blocks;
    all += more;
    blocks = withText(blocks, more);
    const kept = blocks.kept.map(({ text }) => text).join("");
    expect(all.endsWith(kept)).toBe(true);
    expect(kept.length).toBeGreaterThanOrEqual(Math.min(all.length, KEPT_CHARACTERS));
    expect(kept.length).toBeLessThan(1.1 * KEPT_CHARACTERS);
    if (lines < 10) expect(blocks.kept.filter((block) => !before.kept.includes(block)).length).toBeLessThan(3);
  }
});
