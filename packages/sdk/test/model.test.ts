import { STATUSES } from "@openmates/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { memoryStore, randomKey } from "../../../test/support/sdk.ts";
import { PagedList } from "../src/replica/paged-list.ts";
import { Vault } from "../src/store/vault.ts";

const seed = 20_270_102;
const label = fc.constantFrom("bug", "ui", "docs");
const fields = fc.record(
  {
    // Long titles spread a few tasks over several index pages.
    title: fc.string({ unit: "grapheme", minLength: 1 }).map((text) => `x${text}`.padEnd(900, "\u0001")),
    description: fc.string({ unit: "binary", minLength: 1 }),
    priority: fc.nat(4),
    status: fc.constantFrom(...STATUSES),
    due: fc.constantFrom(null, "2027-03-14", "2028-01-01"),
  },
  { requiredKeys: [], noNullPrototype: true },
);
const step = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(fc.constant("create"), fc.nat(), fields) },
  { weight: 5, arbitrary: fc.tuple(fc.constant("edit"), fc.nat(), fields) },
  fc.tuple(fc.constantFrom("addLabels", "removeLabels", "comment"), fc.nat(), label),
  fc.tuple(fc.constant("delete"), fc.nat()),
  fc.tuple(fc.constant("toggleNetwork")),
);

const listOrder = (a, b) =>
  b.priority - a.priority || Date.parse(a.due ?? "2999") - Date.parse(b.due ?? "2999") || a.number - b.number;

test("the replica, online or not, shows what a plain list of tasks would", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 50, size: "max" }), async (steps) => {
      const { client, network } = await testDevice(await testRelay());
      await client.whoami();
      const model = new Map();
      let created = 0;
      async function compare() {
        const { tasks } = await client.tasks.list({ all: true, full: true });
        const shown = tasks.map(({ task_id, title, description, priority, status, due_date, labels }) => [
          task_id,
          title,
          description,
          priority,
          status,
          due_date,
          labels,
        ]);
        const expected = [...model.values()].sort(listOrder);
        expect(shown).toEqual(
          expected.map((task) => [
            task.id,
            task.title,
            task.description,
            task.priority,
            task.status,
            task.due,
            task.labels,
          ]),
        );
        const open = expected.filter(({ status }) => status !== "done" && status !== "cancelled");
        expect((await client.tasks.list({ limit: 3 })).tasks.map((task) => task.task_id)).toEqual(
          open.slice(0, 3).map(({ id }) => id),
        );
      }

      for (const [kind, pick, value] of steps) {
        const task = [...model.values()][pick % model.size];
        if (kind === "toggleNetwork") {
          await compare();
          network.online = !network.online;
        } else if (kind === "create") {
          const { task_id: id } = await client.tasks.create({ title: "Untitled", ...value });
          const defaults = { title: "Untitled", description: null, priority: 0, status: "todo", due: null };
          model.set(id, { id, number: ++created, labels: [], comments: [], ...defaults, ...value });
        } else if (!task) continue;
        else if (kind === "edit") {
          await client.tasks.edit(task.id, { title: task.title, ...value });
          Object.assign(task, value);
        } else if (kind === "comment") {
          await client.tasks.activity.add(task.id, { message: value });
          task.comments.push(value);
        } else if (kind === "delete") {
          await client.tasks.delete(task.id, { confirm: true });
          model.delete(task.id);
        } else {
          await client.tasks.edit(task.id, { [kind]: value });
          task.labels =
            kind === "addLabels" ? [...new Set([...task.labels, value])] : task.labels.filter((own) => own !== value);
        }
      }

      network.online = true;
      await compare();
      await client.sync({ rebuild: true });
      await compare();
      for (const { id, number, comments } of model.values()) {
        const { entries } = await client.tasks.activity.list(`TASK-${number}`);
        expect(entries.filter(({ kind }) => kind === "comment").map((entry) => [entry.task_id, entry.message])).toEqual(
          comments.map((text) => [id, text]),
        );
      }
    }),
    { seed, numRuns: 15 },
  );
});

test("index pages hold what a sorted map would", async () => {
  const key = fc.stringMatching(/^[abc][a-f]{0,2}$/);
  const batches = fc.array(fc.array(fc.tuple(key, fc.option(fc.nat(30_000), { freq: 3 })), { maxLength: 30 }), {
    maxLength: 12,
  });
  await fc.assert(
    fc.asyncProperty(batches, async (updates) => {
      const [store, vault, model] = [memoryStore(), new Vault(randomKey()), new Map()];
      for (const batch of updates) {
        const changes = new Map(batch.map(([name, size]) => [name, size === null ? null : [name, "x".repeat(size)]]));
        await store.write((transaction) => new PagedList(transaction, vault, "list").update(changes));
        for (const [name, item] of changes) item ? model.set(name, item[1].length) : model.delete(name);
      }
      await store.read(async (transaction) => {
        const list = new PagedList(transaction, vault, "list");
        for (const prefix of ["", "a", "b", "cf", "d"]) {
          const found = [];
          for await (const page of list.scan(prefix)) found.push(...page.map(([name, text]) => [name, text.length]));
          expect(found).toEqual(
            [...model].filter(([name]) => name.startsWith(prefix)).sort(([a], [b]) => (a < b ? -1 : 1)),
          );
          expect(await list.count(prefix)).toBe(found.length);
        }
      });
    }),
    { seed, numRuns: 60 },
  );
});
