// Claims and finishes tasks until none is open, then prints each call with the times at which it began and ended.
import { randomUUID } from "node:crypto";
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

/** With this many processes on a few cores, the relay can answer too late, or a claim lose races until it gives up. */
async function patiently(call) {
  for (const deadline = Date.now() + 120_000; ; ) {
    try {
      return await call();
    } catch (error) {
      if (!hasCode(error, "RELAY_UNREACHABLE", "VERSION_CONFLICT") || Date.now() > deadline) throw error;
      await sleep(500 + Math.random() * 3000);
    }
  }
}

async function finish({ task_id }) {
  const task = await client.tasks.done(task_id);
  if (task.pending) await patiently(() => client.sync());
  return task;
}

for (;;) {
  const deliveryId = randomUUID();
  const task = await record("claim", () => patiently(() => client.tasks.claim({ deliveryId })));
  if (task) await record("done", () => finish(task));
  else if ((await client.tasks.list({ limit: 1 })).tasks.length === 0) break;
  else await sleep(200 + Math.random() * 400);
}
await client.close();
console.log(JSON.stringify(calls));
