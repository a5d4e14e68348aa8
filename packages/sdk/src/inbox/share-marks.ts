import { field, lazy, OpenMatesError } from "@openmates/protocol";
import * as z from "zod/mini";
import { BROWSER_ACCESS } from "../people/records.ts";
import { syncBriefly } from "../project/brief-sync.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { RecordType } from "../replica/records.ts";
import { type Marks, marksName, mergeMarks, snoozeRows, UNSHARED } from "./marks.ts";

const MARKS_AT_ONCE = 2000;
const KNOWN = "marks-known/";
const CURSOR = "marks-cursor";
/** A program that watches asks for the inbox at every change, and should not ask the account's relay as often. */
const WATCHING_SECONDS = 5;

const moment = () => ({ seq: field.count(), hash: z.string(), time: z.number() });
const marksSchema = () =>
  z.object({
    read: z.optional(z.object(moment())),
    snoozed: z.optional(z.object({ ...moment(), until: z.number() })),
    follows: z.optional(z.object({ ...moment(), on: z.boolean() })),
  });

/** In an account's log, under a device's id. Each version holds the marks that it has made since the last. */
const MARKS = new RecordType({
  kind: "marks",
  schema: lazy(() =>
    z.object({ marks: z.array(z.tuple([z.string().check(z.regex(/^[0-9a-f]{64}\/[\w-]{1,36}$/)), marksSchema()])) }),
  ),
  believedFrom: "writers",
  goesWithTask: false,
});

interface Cursor {
  log: string;
  seq: number;
  hash: string;
}

const lastFetched = new WeakMap<Session, number>();
const nameOf = (place: string): string => marksName(...(place.split("/") as [string, string]));

async function accountLog(session: Session): Promise<Project | undefined> {
  const catalog = await session.catalog();
  return catalog.accountLog && session.openProject(catalog, catalog.accountLog);
}

async function send(log: Project): Promise<void> {
  const { session } = log;
  for (;;) {
    const batch = await session.readDevice(async (data) => {
      const found: [place: string, stamp: string, marks: Marks][] = [];
      for await (const [place, stamp] of data.scanClear(UNSHARED))
        if (found.push([place, stamp, (await data.get<Marks>(nameOf(place))) ?? {}]) === MARKS_AT_ONCE) break;
      return found;
    });
    if (batch.length === 0) return;
    const marks = batch.map(([place, , own]): [string, Marks] => [place, own]);
    await log.write({ plan: async () => [MARKS.put(session.device.id, { marks })], result: async () => {} });
    await session.updateDevice(async (data) => {
      for (const [place, stamp] of batch) {
        // One that was set again meanwhile stays.
        const isSent = (await data.getClear(UNSHARED + place)) === stamp;
        await data.setClear([[KNOWN + place, "1"], ...(isSent ? [[UNSHARED + place, null] as [string, null]] : [])]);
      }
    });
  }
}

async function take(log: Project): Promise<void> {
  const isCurrent = await log.local.read(async (view) => {
    return (await view.deviceData.get<Cursor>(CURSOR))?.hash === (await view.head()).hash;
  });
  if (isCurrent) return;
  await log.local.write(async (view) => {
    const data = view.deviceData;
    const cursor = await data.get<Cursor>(CURSOR);
    // An account that has replaced another has a new log, which lacks all that the old one was given.
    if (cursor && cursor.log !== log.id)
      for await (const [place] of data.scanClear(KNOWN)) await data.setClear([[UNSHARED + place, "again"]]);
    const since = cursor?.log === log.id && (await view.contains(cursor)) ? cursor.seq + 1 : 0;
    for (const [device] of await MARKS.list(view)) {
      // A browser has no say about the projects that it was not given.
      const projects = (await BROWSER_ACCESS.read(view, device))?.value.projects;
      for await (const { value } of MARKS.versions(view, device, { since })) {
        for (const [place, marks] of value.marks) {
          if (projects?.includes(place.slice(0, 64)) === false) continue;
          await data.set(nameOf(place), mergeMarks(marks, (await data.get<Marks>(nameOf(place))) ?? {}));
          await data.setClear([[KNOWN + place, "1"], ...snoozeRows(place, marks)]);
        }
      }
    }
    await data.set(CURSOR, { log: log.id, ...(await view.head()) });
  });
}

/** The marks stay on this device meanwhile, and `sync` reports whatever is wrong with the account's log. */
function unlessExpected(error: unknown): void {
  if (!(error instanceof OpenMatesError)) throw error;
}

/** Gives this device's new marks to the account's others. With only one device there is no log, and they wait. */
export async function shareMarks(session: Session): Promise<void> {
  await accountLog(session)
    .then((log) => log && send(log))
    .catch(unlessExpected);
}

/** Takes in what the account's other devices have marked, and shares what is left over here. */
export async function tradeMarks(session: Session): Promise<void> {
  const now = session.now();
  if (session.readLocally.size > 0 && Math.abs(now - (lastFetched.get(session) ?? 0)) < WATCHING_SECONDS) return;
  lastFetched.set(session, now);
  const trade = async (log: Project): Promise<void> => {
    await syncBriefly(log);
    await take(log);
    await send(log);
  };
  await accountLog(session)
    .then((log) => log && trade(log))
    .catch(unlessExpected);
}
