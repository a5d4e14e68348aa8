// Claims and finishes tasks until none is open, then prints each call with the times at which it began and ended.
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, openClient } from "openmates-tasks";

const client = await openClient();
const calls = [];
// This clock is the machine's, so that times from different processes can be compared.
const now = () => Number(process.hrtime.bigint() / 1000n);

async function record(call, run) {
  const began = now();
  const task = await run().catch((error) => (hasCode(error, "NOTHING_READY") ? null : Promise.reject(error)));
  calls.push({ call, task: task?.task_id, began, ended: now() });
  return task;
}

for (;;) {
  const task = await record("claim", () => client.tasks.claim());
  if (task) await record("done", () => client.tasks.done(task.task_id));
  else if ((await client.tasks.list({ limit: 1 })).tasks.length === 0) break;
  else await sleep(200 + Math.random() * 400);
}
await client.close();
console.log(JSON.stringify(calls));
