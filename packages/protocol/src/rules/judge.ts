import type { Change, ChangeOf, ChangeType } from "../changes.ts";
import type { Commit } from "../commit.ts";
import type { LifecycleRow } from "../entry.ts";
import { fail } from "../errors.ts";
import { isCurrentDevice, type LogRow, type RowKey, type Rows, rowKey, whyShutOut } from "../rows.ts";
import { asBrowser, checkBrowser } from "./browsers.ts";
import { addComment, deleteComment, editComment } from "./comments.ts";
import { arrive, move, repair } from "./history.ts";
import { found, foundAgain, raiseRules, requireKnownRules, requireLoneRaise, setPolicy } from "./log.ts";
import { addDevice, addMember, changeRole, removeDevice, removeMember, startEpoch } from "./members.ts";
import { deleteRecord, putRecord } from "./records.ts";
import type { Judging, Rule } from "./rule.ts";
import { addGrant, createTask, deleteTask, updateTask } from "./tasks.ts";
import { restoreTask, trashTask } from "./trash.ts";

const RULES: { [Type in ChangeType]: Rule<ChangeOf<Type>> } = {
  "log.found": foundAgain,
  "log.policy": setPolicy,
  "log.rules": raiseRules,
  "log.move": move,
  "log.arrive": arrive,
  "log.repair": repair,
  "epoch.start": startEpoch,
  "member.add": addMember,
  "member.role": changeRole,
  "member.remove": removeMember,
  "device.add": addDevice,
  "device.remove": removeDevice,
  "grant.add": addGrant,
  "task.create": createTask,
  "task.update": updateTask,
  "task.delete": deleteTask,
  "task.trash": trashTask,
  "task.restore": restoreTask,
  "comment.add": addComment,
  "comment.edit": editComment,
  "comment.delete": deleteComment,
  "record.put": putRecord,
  "record.delete": deleteRecord,
};

function ruleFor(change: Change): Rule<Change> {
  return RULES[change.type] as Rule<Change>;
}

/** Every row that `judge` may read for this commit, so that nobody loads a whole project to check one. */
export function rowsRead({ account, device, intent, changes }: Commit): string[] {
  const own = [rowKey.log, rowKey.member(account), rowKey.device(device), rowKey.intent(account, intent)];
  return [...new Set([...own, ...changes.flatMap((change) => ruleFor(change).reads(change))])];
}

export interface Verdict {
  changed: Rows;
  lifecycle: LifecycleRow[];
}

/**
 * The rules: what a commit does as entry `seq`, or a thrown refusal. Pure, and the same on the relay and on clients.
 * The caller checks the signature, the project, `seen` and the parts.
 * @param rows - Holds at least those of `rowsRead(commit)` that exist. It is not altered.
 */
export function judge(commit: Commit, seq: number, rows: Rows): Verdict {
  const changed: Rows = new Map();
  const lifecycle: LifecycleRow[] = [];
  const get = <Value>(key: RowKey<Value>): Value | undefined =>
    (changed.get(key) ?? rows.get(key)) as Value | undefined;
  const set = (key: string, value: unknown): void => void changed.set(key, value);

  const intent = rowKey.intent(commit.account, commit.intent);
  if (get(intent)) fail("DUPLICATE_INTENT", "This write has landed already.");
  set(intent, seq);
  if (seq === 1) {
    found(commit, set);
    return { changed, lifecycle };
  }
  // The whole commit is judged by the version before it, which is the one that an older client decodes it by.
  const version = requireKnownRules(rows);
  if (version > 1) requireLoneRaise(commit);

  commit.changes.forEach((change, index) => {
    // Read anew for each change: an earlier one may have removed the author or started an epoch.
    const log = get(rowKey.log) as LogRow;
    const author = get(rowKey.member(commit.account));
    const device = get(rowKey.device(commit.device));
    if (!author?.role || device?.account !== commit.account || !isCurrentDevice(device, author)) {
      fail("FORBIDDEN", whyShutOut(author, device));
    }
    if (device.expires !== null && commit.time >= device.expires)
      fail("FORBIDDEN", "This device's access has expired.");
    if (log.moving && change.type !== "log.arrive") fail("PROJECT_MOVED", "The project has moved to another relay.");
    const rule = ruleFor(change);
    const since = rule.since?.(change) ?? 1;
    if (since > version) {
      fail(
        "INVALID_COMMIT",
        `This (${change.type}) needs version ${since} of the rules, and the log is at ${version}.`,
      );
    }
    const judging: Judging = {
      commit,
      at: [seq, index],
      log,
      author: device.browser ? asBrowser(author) : author,
      get,
      set,
      appendLifecycle: (task, from, to) => lifecycle.push({ change: index, task, from, to }),
    };
    if (device.browser) checkBrowser(change, judging);
    if (!rule.roles.includes(author.role) && !rule.anyRole?.(change, judging)) {
      fail("FORBIDDEN", `The role ${author.role} cannot do this (${change.type}). Ask one of the project's owners.`);
    }
    if (rule.content && (log.needsEpoch || commit.epoch !== log.epoch)) {
      fail("STALE_EPOCH", "The project's key has changed, so this write must be sealed again.");
    }
    rule.apply(change, judging);
  });
  return { changed, lifecycle };
}
