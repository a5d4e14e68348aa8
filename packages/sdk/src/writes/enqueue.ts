import type { Failure } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import type { Replica } from "../replica/replica.ts";
import { Blockage } from "./blocking.ts";
import { addToForecast, keepForecast, readForecast } from "./forecast.ts";
import type { WriteJob } from "./land.ts";
import { queued, rejected } from "./outbox.ts";
import { withBaselines } from "./rebase.ts";

/** Puts a write in the outbox, unless it would change nothing, and answers as if the outbox had landed. */
export async function enqueue<T>(replica: Replica, job: WriteJob<T>): Promise<{ result: T; waits: boolean }> {
  const view = await keepForecast(replica);
  const id = await job.id(view);
  const earlier = await view.log.landed(view.account, id);
  if (earlier) return { result: await job.result(view, earlier), waits: !(await replica.log.landed(view.account, id)) };
  const write = await withBaselines(view, await job.write(view, id), (await replica.log.head()).seq);
  const changes = await addToForecast(replica, view, write);
  return { result: await job.result(view, changes), waits: changes.length > 0 };
}

/** Keeps a write that could not be sent with the rejected ones, where its author can read it and try it again. */
export async function keepRejected(
  replica: Replica,
  job: WriteJob<unknown>,
  { code, message }: Failure,
): Promise<void> {
  await replica.refreshIndex();
  const write = await job.write(replica, await job.id(replica));
  const seen = (await replica.log.head()).seq;
  await rejected.add(replica, { ...(await withBaselines(replica, write, seen)), error: { code, message } });
}

function removes(intent: Intent): boolean {
  if (intent.type === "change") return /\.(delete|remove)$/.test(intent.change.type);
  return intent.type === "delete" || intent.type === "epoch" || (intent.type === "record" && !intent.value);
}

/** What frees room, shuts someone out or does not build on them may go ahead of writes that the relay refuses. */
export async function mayOvertake(replica: Replica, job: WriteJob<unknown>): Promise<boolean> {
  const view = await readForecast(replica);
  const { intents } = await job.write(view, await job.id(view));
  if (intents.some(removes) && intents.every((intent) => removes(intent) || intent.type === "record")) return true;
  const blockage = new Blockage();
  for (const write of await queued.list(replica)) blockage.add(write.intents);
  return !blockage.blocks(intents);
}
