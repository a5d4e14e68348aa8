import {
  type DeviceRow,
  fail,
  followsAt,
  type RosterRow,
  rowKey,
  type Wake,
  type WakeMark,
  type WebPushRequest,
} from "@openmates/protocol";
import { openAsMember, type RelayContext, type Requester } from "../core/access.ts";
import type { Landing } from "../core/web-push.ts";
import { type Database, inserter } from "../store/database.ts";
import { logWithRow } from "../store/logs.ts";
import { isPushService } from "./services.ts";
import { type Subscription, vapidPair } from "./vapid.ts";

const MARKS_PER_ACCOUNT = 5000;

const upsertMarks = inserter(
  "wake_marks (log, account, task, kind, value, seq, chosen_at)",
  `ON CONFLICT (log, account, task, kind) DO UPDATE
  SET value = excluded.value, seq = excluded.seq, chosen_at = excluded.chosen_at
  WHERE (excluded.seq, excluded.chosen_at) >= (wake_marks.seq, wake_marks.chosen_at)`,
);

function check({ endpoint, key, contact }: Subscription): void {
  if (!isPushService(endpoint))
    fail("INVALID_INPUT", "The relay sends only to the push services of Apple, Google, Microsoft and Mozilla.");
  if (!/^https:\/\/[!-~]+$/.test(contact)) fail("INVALID_INPUT", "A subscription's contact is an https:// address.");
  try {
    vapidPair(key);
  } catch {
    fail("INVALID_INPUT", "A subscription's key is a P-256 private key.");
  }
}

async function keepMarks(database: Database, project: string, device: string, marks: WakeMark[]): Promise<void> {
  const [log, row] = (await logWithRow<DeviceRow>(database, project, rowKey.device(device))) ?? [];
  if (!log || !row) return;
  const own = [log.id, row.account];
  // Postgres refuses a statement that changes one row twice.
  const distinct = new Map(marks.map((mark) => [mark.task + mark.kind, mark]));
  await database.transaction(async (sql) => {
    upsertMarks(
      sql,
      [...distinct.values()].map(({ task, kind, value, seq, time }) => [...own, task, kind, value, seq, time]),
    );
    sql.run(
      `DELETE FROM wake_marks WHERE log = ?1 AND account = ?2 AND (task, kind) NOT IN
      (SELECT task, kind FROM wake_marks WHERE log = ?1 AND account = ?2 ORDER BY seq DESC LIMIT ${MARKS_PER_ACCOUNT})`,
      ...own,
    );
  });
}

/** Drops the subscriptions of devices that have left a log, and the marks of accounts that have no subscription. */
export async function prune(database: Database, project: string): Promise<void> {
  await database.transaction(async (sql) => {
    const [log, roster = {}] = (await logWithRow<RosterRow>(sql, project, rowKey.roster)) ?? [];
    if (!log) return;
    const seats = Object.entries(roster);
    const kept = new Set<string>();
    for (const { device } of await sql.query<{ device: string }>(
      "SELECT device FROM subscriptions WHERE log = ?1",
      log.id,
    )) {
      const [account] = seats.find(([, { devices }]) => devices.includes(device)) ?? [];
      if (account) kept.add(account);
      else sql.run("DELETE FROM subscriptions WHERE log = ?1 AND device = ?2", log.id, device);
    }
    sql.run(
      `DELETE FROM wake_marks WHERE log = ?1 AND account NOT IN (SELECT listed.value FROM ${sql.each("?2")} AS listed)`,
      ...[log.id, JSON.stringify([...kept])],
    );
  });
}

export async function serve(
  context: RelayContext,
  requester: Requester,
  project: string,
  request: WebPushRequest,
): Promise<void> {
  const { database } = context;
  const own = [(await openAsMember(context, requester, project)).id, requester.device];
  const run = (text: string, ...more: (string | number)[]): Promise<void> =>
    database.transaction(async (sql) => sql.run(text, ...own, ...more));
  if (request.action === "mark") return keepMarks(database, project, requester.device, request.marks);
  if (request.action === "seen")
    return run("UPDATE subscriptions SET owed = 0 WHERE log = ?1 AND device = ?2 AND owed <= ?3", request.seq);
  if (request.action === "unsubscribe") {
    await run("DELETE FROM subscriptions WHERE log = ?1 AND device = ?2");
    return prune(database, project);
  }
  check(request);
  await run(
    `INSERT INTO subscriptions VALUES (?1, ?2, ?3, ?4, ?5, 0)
    ON CONFLICT (log, device) DO UPDATE SET endpoint = ?3, key = ?4, contact = ?5`,
    ...[request.endpoint, request.key, request.contact],
  );
}

type StoredMark = Omit<WakeMark, "time">;

/** Snoozes and follows are kept from other members, so the writer could not apply them. */
function isWanted({ task, direct, involved }: Wake, marks: StoredMark[], seq: number, now: number): boolean {
  const markOf = (kind: string) => marks.find((mark) => mark.task === task && mark.kind === kind);
  if (!direct && (markOf("snoozed")?.value ?? 0) > now) return false;
  const choice = markOf("follows");
  return involved === undefined || followsAt(choice && { on: choice.value > 0, seq: choice.seq }, involved, seq);
}

/** Notes that the subscribed devices of those accounts are owed a push, and returns them. The writer needs none. */
export async function owe(
  { database, now }: RelayContext,
  { project, device, seq, wakes }: Landing,
): Promise<string[]> {
  const [log, roster] = (await logWithRow<RosterRow>(database, project, rowKey.roster)) ?? [];
  if (!log || !roster) return [];
  const devices: string[] = [];
  for (const [account, seat] of Object.entries(roster)) {
    const own = wakes.filter((wake) => wake.account === account);
    if (own.length === 0) continue;
    const marks = await database.query<StoredMark>(
      `SELECT task, kind, value, seq FROM wake_marks
      WHERE log = ?1 AND account = ?2 AND task IN (SELECT listed.value FROM ${database.each("?3")} AS listed)`,
      ...[log.id, account, JSON.stringify(own.map(({ task }) => task))],
    );
    if (own.some((wake) => isWanted(wake, marks, seq, now()))) devices.push(...seat.devices);
  }
  if (devices.length === 0) return [];
  const owed = await database.transaction(
    (sql) =>
      sql.query<{ device: string }>(
        `UPDATE subscriptions SET owed = CASE WHEN owed > ?2 THEN owed ELSE ?2 END
        WHERE log = ?1 AND device <> ?3 AND device IN (SELECT listed.value FROM ${sql.each("?4")} AS listed)
        RETURNING device`,
        ...[log.id, seq, device, JSON.stringify(devices)],
      ),
    { durable: false },
  );
  return owed.map((row) => row.device);
}
