// One client of the soak, on the built SDK. It works until its parent sends a message, and answers the next with all
// that its replica shows.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openClient } from "openmates-tasks";
import { seeded } from "./random.mjs";

const { name, life, seed, history, shared, pauseMs, works } = JSON.parse(process.argv[2]);
const below = seeded(`${seed} ${name} ${life}`);
const pick = (items) => items[below(items.length)];
let working = works;
let calls = 0;
const told = () => new Promise((resolve) => process.once("message", resolve));
void told().then(() => {
  working = false;
});
process.on("disconnect", () => process.exit());

let client;
const CALLS = {
  open: async () => {
    client = await openClient();
  },
  create: ({ mark, deliveryId }) => client.tasks.create({ title: mark, deliveryId }),
  comment: ({ task, mark, deliveryId }) => client.tasks.activity.add(task, { message: mark, deliveryId }),
  label: ({ task, mark, deliveryId }) => client.tasks.edit(task, { addLabels: [mark], deliveryId }),
  claim: ({ deliveryId }) => client.tasks.claim({ deliveryId }),
  done: ({ task }) => client.tasks.done(task),
  list: () => client.tasks.list({ limit: 5 }),
  sync: () => client.sync(),
};

const note = (call) => appendFileSync(history, `${JSON.stringify(call)}\n`);

async function make(call) {
  note({ ...call, outcome: "unknown" });
  try {
    const result = await CALLS[call.kind](call);
    note({ ...call, task: call.task ?? result?.task_id, outcome: "acknowledged" });
    return result ?? true;
  } catch ({ code, message }) {
    // A repeat that is refused says nothing of the first try.
    const mayHaveLanded = call.repeated || /may have landed|took this write/.test(message);
    note({ ...call, outcome: mayHaveLanded ? "unknown" : "refused", error: { code, message } });
  }
}

function attempt(kind, task) {
  const mark = `${name}-${life}-${calls++}`;
  return make({ client: name, kind, mark, task, deliveryId: below(2) ? mark : undefined });
}

async function insist(kind) {
  return (await attempt(kind)) ?? sleep(250).then(() => insist(kind));
}

async function snapshot() {
  const { head, queued, rejected } = (await insist("sync")).projects[0];
  const { tasks } = await client.tasks.list({ all: true, sort: "id" });
  const activity = await Promise.all(shared.comments.map((id) => client.tasks.activity.list(id)));
  return {
    client: name,
    head,
    unsent: queued + rejected.length,
    tasks: tasks.map(
      ({ task_id: id, short_id: number, title, status, labels, assignee_name: holder, updated_at: time }) => {
        return { id, number, title, status, labels, holder, time };
      },
    ),
    comments: activity
      .flatMap(({ entries }) => entries.filter(({ kind }) => kind === "comment"))
      .map(({ task_id, message, created_at }) => ({ task: task_id, text: message, time: created_at })),
  };
}

const last = existsSync(history) && JSON.parse(readFileSync(history, "utf8").trimEnd().split("\n").at(-1));
await insist("open");
// As a script would after a crash: the delivery id makes the repeat safe.
if (last?.outcome === "unknown" && last.deliveryId && !["open", "sync"].includes(last.kind)) {
  await make({ ...last, repeated: true, error: undefined });
}

while (working) {
  const kind = pick(["create", "create", "comment", "comment", "label", "claim", "claim", "list"]);
  const result = await attempt(kind, { comment: pick(shared.comments), label: pick(shared.labels) }[kind]);
  if (kind === "claim" && result && below(2)) await attempt("done", result.task_id);
  await sleep(below(2 * pauseMs));
}

await insist("sync");
const asked = told();
process.send("settled");
await asked;
process.send(await snapshot());
