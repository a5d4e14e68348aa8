import { expect, test } from "vitest";
import { seeded } from "../../../soak/random.mjs";
import { testTeam } from "../../../test/support/team.ts";
import { OpenMatesError } from "../src/index.ts";
import { withPrefix } from "../src/store/store.ts";

const WORDS = ["apricot", "bramble", "currant"];

/** All that reads show, through each of the indexes. */
async function shown({ client }) {
  const { tasks } = await client.tasks.list({ all: true, full: true });
  const each = async (items, read) => {
    const results = [];
    for (const item of items) results.push(await read(item));
    return results;
  };
  return {
    tasks,
    found: await each(WORDS, (word) => client.tasks.search(word, { all: true })),
    board: await client.tasks.board({ recent: true }),
    ready: await client.tasks.ready(),
    activity: await each(tasks, ({ task_id }) => client.tasks.activity.list(task_id)),
  };
}

test.for([1, 2, 3])("a kept forecast shows what a new one would, and holds no clear text: seed %i", async (seed) => {
  const below = seeded(String(seed));
  const pick = (items) => items[below(items.length)];
  let now = Date.now();
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" }, { services: () => ({ now: () => now }) });
  const project = await bob.session.project();
  const ids = [(await ann.client.tasks.create({ title: "First" })).task_id];
  await bob.client.sync();
  const WRITES = [
    async (tasks) =>
      ids.push((await tasks.create({ title: pick(WORDS), dependsOn: below(2) ? [pick(ids)] : [] })).task_id),
    async (tasks) => ids.push((await tasks.create({ title: "Plain", description: pick(WORDS) })).task_id),
    (tasks) => tasks.edit(pick(ids), { title: pick(WORDS), priority: below(5) }),
    (tasks) => tasks.edit(pick(ids), { status: pick(["done", "todo"]) }),
    (tasks) => tasks.activity.add(pick(ids), { message: pick(WORDS) }),
    (tasks) => tasks.delete(pick(ids), { confirm: true }),
    (tasks) => tasks.undo(),
    (tasks) => tasks.search(pick(WORDS)),
  ];
  let kept = 0;
  for (let round = 0; round < 8; round++) {
    bob.network.online = false;
    for (let step = 0; step < 6; step++) {
      now += 1000;
      await pick(WRITES)(pick([ann, bob, bob]).client.tasks).catch((error) => {
        if (!(error instanceof OpenMatesError) || error.code === "STORAGE_ERROR") throw error;
      });
    }
    const before = await shown(bob);
    const stored = await project.local.read(({ log }) => log.transaction.range(withPrefix(log.forecastPrefix)));
    kept += stored.length;
    expect(stored.map(([key, value]) => key + Buffer.from(value)).join()).not.toMatch(new RegExp(WORDS.join("|")));
    await project.local.write((replica) => replica.dropForecast());
    expect(await shown(bob)).toEqual(before);

    // The line comes back, sometimes only for the news.
    bob.network.online = true;
    const lasts = below(2);
    bob.network.alter = (_method, reply) => {
      bob.network.online = !!lasts;
      return reply;
    };
    await bob.client.tasks.list();
  }
  expect(kept).toBeGreaterThan(0);
});
