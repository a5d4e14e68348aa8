import fc from "fast-check";
import { expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { testTeam } from "../../../test/support/team.ts";
import { OpenMatesError } from "../src/index.ts";

const NAMES = ["ann", "bob", "cat"];
/** What a command may be told when others got there first, or when it needs the relay. */
const FAIR_REFUSALS = ["ALREADY_CLAIMED", "INVALID_STATE", "RELAY_UNREACHABLE", "CYCLE"];

class Crash extends Error {}

/** Each leaves a mark of its own, by which it can be counted afterwards. */
const MARKED = {
  create: (tasks, _id, mark) => tasks.create({ title: "Task", labels: [mark] }),
  comment: (tasks, id, mark) => tasks.activity.add(id, { message: mark }),
  label: (tasks, id, mark) => tasks.edit(id, { addLabels: [mark] }),
  // Reads and writes in one step, as `show` and then `edit` would not.
  append: async (_tasks, task, mark, session) =>
    (await session.project()).write({
      async plan(view) {
        const from = (await view.current(task, "body")).content?.description ?? "";
        return [{ type: "edit", task, description: { from, to: from ? `${from}\n${mark}` : mark } }];
      },
      result: async (view) => ({ pending: view.pending !== null }),
    }),
};
const UNMARKED = {
  title: (tasks, id, mark) => tasks.edit(id, { title: mark }),
  start: (tasks, id) => tasks.start(id),
  done: (tasks, id) => tasks.done(id),
  reopen: (tasks, id) => tasks.reopen(id),
  claim: (tasks, id) => tasks.claim(id),
};

const step = fc.record({
  device: fc.constantFrom(...NAMES),
  operation: fc.constantFrom(...Object.keys({ ...MARKED, ...UNMARKED })),
  target: fc.nat(5),
  network: fc.constantFrom("same", "same", "same", "up", "up", "down", "loses replies", "delays pushes"),
  /** The process dies at this many store transactions and replies from now. */
  crashIn: fc.option(fc.nat(25), { freq: 2 }),
});

/** One computer: its store outlives the processes that run on it. */
class Computer {
  network = "up";
  delayed = [];
  constructor(relay, { session }) {
    this.relay = relay;
    this.services = session.services;
  }

  async process(crashIn = null) {
    const { store, keyStore, connect } = this.services;
    let left = crashIn ?? Number.POSITIVE_INFINITY;
    const tick = (value) => {
      if (left-- <= 0) throw new Crash();
      return value;
    };
    const unreachable = () => Promise.reject(new OpenMatesError("RELAY_UNREACHABLE", "No answer."));
    return testDevice(this.relay, {
      keyStore,
      store: {
        ...store,
        // Dying inside a transaction rolls it back, and dying after it does not.
        write: (work) => store.write((transaction) => work(transaction).then(tick)).then(tick),
      },
      connect: async (...to) => {
        const direct = await connect(...to);
        return {
          ...direct,
          pull: (...call) => (this.network === "down" ? unreachable() : direct.pull(...call).then(tick)),
          push: async (...call) => {
            tick();
            if (this.network === "up") return direct.push(...call).then(tick);
            if (this.network === "delays pushes") this.delayed.push(() => direct.push(...call));
            if (this.network === "loses replies") await direct.push(...call);
            return unreachable();
          },
        };
      },
    });
  }

  /** Pushes that the network held back arrive, long after their senders gave up. */
  async deliver() {
    for (const push of this.delayed.splice(0)) await push();
  }
}

async function snapshot(client) {
  const { tasks } = await client.tasks.list({ all: true, full: true });
  const entries = [];
  for (const { task_id } of tasks) entries.push(...(await client.tasks.activity.list(task_id)).entries);
  // Whether a comment can be edited depends on who asks.
  return { tasks, entries: entries.map(({ editable: _, ...entry }) => entry) };
}

async function simulate(rounds, seen) {
  const team = await testTeam({ ann: "owner", bob: "member", cat: "member" });
  await team.ann.client.tasks.create({ title: "Task" });
  for (const name of NAMES) await team[name].client.sync();
  const computers = Object.fromEntries(NAMES.map((name) => [name, new Computer(team.relay, team[name])]));
  const acknowledged = [];
  let marks = 0;

  async function run({ device, operation, target, network, crashIn }) {
    const computer = computers[device];
    const mark = `m${marks++}`;
    if (network !== "same") computer.network = network;
    if (network === "up") await computer.deliver();
    try {
      const { client, session } = await computer.process(crashIn);
      const { tasks } = client;
      const known = (await tasks.list({ all: true })).tasks;
      const result = await { ...MARKED, ...UNMARKED }[operation](
        tasks,
        known[target % known.length].task_id,
        mark,
        session,
      );
      if (operation in MARKED) acknowledged.push(mark);
      seen[result.pending ? "queued" : "landed"]++;
    } catch (error) {
      if (error instanceof Crash) seen.crashed++;
      else if (!FAIR_REFUSALS.includes(error.code)) throw error;
    }
  }
  for (const steps of rounds) await Promise.all(steps.map(run));

  for (const computer of Object.values(computers)) computer.network = "up";
  const clients = await Promise.all(
    Object.values(computers).map(async (computer) => (await computer.process()).client),
  );
  await Promise.all(clients.map((client) => client.sync()));
  for (const computer of Object.values(computers)) await computer.deliver();
  const [first, ...others] = await Promise.all(clients.map(snapshot));
  for (const other of others) expect(other).toEqual(first);
  await clients[0].verify();

  const found = [
    ...first.tasks.flatMap(({ labels, description }) => [...labels, ...(description?.split("\n") ?? [])]),
    ...first.entries.flatMap(({ message }) => message ?? []),
  ];
  expect(found).toHaveLength(new Set(found).size);
  expect(found).toEqual(expect.arrayContaining(acknowledged));
  expect(first.tasks.filter(({ pending }) => pending)).toEqual([]);
}

test("devices converge through partitions, lost and late pushes and crashes, with each acknowledged write once", async () => {
  const seen = { landed: 0, queued: 0, crashed: 0 };
  const rounds = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 15, maxLength: 30 });

  await fc.assert(
    fc.asyncProperty(rounds, (steps) => simulate(steps, seen)),
    {
      seed: Number(process.env.SIMULATION_SEED ?? 2027),
      numRuns: Number(process.env.SIMULATION_RUNS ?? 15),
      endOnFailure: true,
    },
  );

  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(20);
}, 600_000);
