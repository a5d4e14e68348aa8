import { expect, onTestFinished, test, vi } from "vitest";
import { KEPT_CHARACTERS, NO_BLOCKS, withText } from "../src/app/runs/blocks.ts";
import { forBoard } from "../src/app/ui/advice.ts";
import { batching } from "../src/server/batch.ts";
import { person } from "./support.ts";

test("a refusal keeps its cause and any whole command, and loses advice about flags", async () => {
  const { tasks, projects, chat } = (await person()).client;
  await tasks.create({ title: "Parent" });
  await tasks.create({ title: "Child", parent: "1" });
  const shown = (call) => call.then(expect.unreachable, ({ message }) => forBoard(message));

  expect(await shown(tasks.done("1"))).toEqual(["Subtasks are still open under TASK-1: TASK-2."]);
  expect(await shown(tasks.show("9"))).toEqual([expect.stringMatching(/^There is no .*9[^:]*$/)]);
  expect(await shown(projects.invite())).toEqual(
    expect.arrayContaining(["openmates relay serve", "openmates relay use URL --token TOKEN"]),
  );
  expect(await shown(chat("Hello"))).toContain("openmates assistant configure --url URL --model MODEL");
  expect((await shown(tasks.edit("1", { assign: "codex" })))[1]).toMatch(/^openmates tasks create .*--as-assignee$/);
});

test.each(['There is no "Ship it. Then add --force".', "One. Two, in v1.2.\n  3. Three", 'An odd " quote. More.', ""])(
  "a message with no such advice is unchanged: %j",
  (message) => expect(forBoard(message)).toEqual([message]),
);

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
