import {
  AI_NAMES,
  assignedAccount,
  assignedAi,
  type Commit,
  fail,
  isFuture,
  OpenMatesError,
  type Position,
  type ProjectId,
  rowKey,
  type Status,
  type TaskId,
} from "@openmates/protocol";
import { type Actor, presentActor } from "../people/actor.ts";
import { meansSelf, memberName, parseAi, resolveMember } from "../people/roster.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Context } from "../project/context.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { commentWords } from "../tasks/activity.ts";
import { presentRelated } from "../tasks/present.ts";
import { idsOf } from "../tasks/resolve.ts";
import { fieldLabel, fieldsEdited } from "../tasks/versions.ts";
import { parsePast } from "../tasks/when.ts";
import { shorten } from "../util/shorten.ts";
import type { InboxError } from "./read.ts";
import { commitsBackTo, isBulk } from "./recent.ts";

/** One thing that happened to a task. */
export interface FeedEvent extends Actor {
  /** `bulk` stands for an import, or a change of many tasks at once. */
  type: "created" | "updated" | "commented" | "comment_edited" | "deleted" | "undeleted" | "bulk";
  /** What happened, in words that follow the actor's name. */
  text: string;
  /** When, in Unix seconds. */
  created_at: number;
}

/** What happened to one task. */
export interface FeedItem {
  /** The project's name. */
  project: string;
  /** The project's id. */
  project_id: ProjectId;
  /** Null for changes of many tasks at once. */
  task_id: TaskId | null;
  /** Such as `TASK-12`. */
  short_id: string | null;
  /** The same with the project's key, such as `WEB-12`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** Empty for a task that has been erased. */
  title: string;
  /** Null for a task that has been deleted. */
  status: Status | null;
  /** Its newest events, oldest first. */
  events: FeedEvent[];
  /** How many earlier ones are left out. */
  earlier: number;
}

/** What happened in a span of time, by task. */
export interface Feed {
  /** The start of the span, in Unix seconds. */
  since: number;
  /** The task that changed last comes first. */
  items: FeedItem[];
  /** False if the limit left some out. */
  complete: boolean;
  /** The projects that could not be read. */
  errors: InboxError[];
}

const DAY = 86_400;
const EVENTS_EACH = 10;
const COMMENT_CHARACTERS = 200;

type Source = Pick<LogEvent, "at" | "time" | "account" | "change">;
type Matcher = (source: Source) => boolean;

/** A person's own acts, or those of one kind of AI. Undefined if the project has nobody of that name. */
async function matcherFor(view: ProjectView, by: string | undefined): Promise<Matcher | undefined> {
  if (by === undefined) return () => true;
  const ai = parseAi(by);
  const account = ai ? undefined : meansSelf(by) ? view.account : await resolveMember(view, by);
  if (!ai && !account) return undefined;
  return ({ change, account: signer }) =>
    ("actor" in change ? change.actor : undefined) === ai && (!!ai || signer === account);
}

async function editText(view: ProjectView, event: LogEvent): Promise<string> {
  const { change, lifecycle } = event;
  if (change.type !== "task.update") return "";
  const others = (await fieldsEdited(view, event)).filter(
    (field) => !["status", "assignee", "blocked_reason"].includes(field),
  );
  const [account, ai] = [assignedAccount(change.assignee), assignedAi(change.assignee)];
  const assignee = account ? await memberName(view, account) : ai ? AI_NAMES[ai] : "nobody";
  const verdicts = { claim: "claimed it", approve: "approved it", reject: "sent it back" };
  return [
    change.action ? verdicts[change.action] : lifecycle && `moved it to ${lifecycle.to}`,
    change.assignee !== undefined && `assigned it to ${assignee}`,
    others.length > 0 && `changed ${others.map(fieldLabel).join(", ")}`,
  ]
    .filter(Boolean)
    .join(", ");
}

async function describe(
  view: ProjectView,
  task: string,
  { change, at }: Source,
): Promise<[FeedEvent["type"], string] | undefined> {
  if (change.type === "task.create") return ["created", "created it"];
  if (change.type === "task.trash") return ["deleted", "deleted it"];
  if (change.type === "task.delete") return ["deleted", "erased it"];
  if (change.type === "task.restore") return ["undeleted", "brought it back"];
  const event = await view.log.event(task, at);
  if (!event || event.deleted) return undefined;
  if (change.type === "task.update") {
    const text = await editText(view, event);
    return text ? ["updated", text] : undefined;
  }
  if (change.type === "comment.edit") return ["comment_edited", "edited a comment"];
  if (change.type !== "comment.add") return undefined;
  const { text, files } = await commentWords(view, event);
  if (!text) return ["commented", `attached ${files}`];
  return ["commented", `commented: ${shorten(text.trim().replace(/\s+/g, " "), COMMENT_CHARACTERS)}`];
}

interface Request {
  since: number;
  now: number;
  limit: number;
  by?: string;
}

type Found = Omit<FeedItem, "project" | "project_id">;

function sourcesOf(seq: number, { changes, account }: Commit, time: number): (Source & { task: string })[] {
  return changes.flatMap((change, index) =>
    "task" in change ? { task: change.task, change, account, time, at: [seq, index] as Position } : [],
  );
}

/** It stops at the task after the last that it can return. Undefined if the project has nobody called `by`. */
async function feedOf(view: ProjectView, { since, now, limit, by }: Request): Promise<Found[] | undefined> {
  const matches = await matcherFor(view, by);
  if (!matches) return undefined;
  const names = new Map<string, string>();
  const present = async (source: Source, type: FeedEvent["type"], text: string): Promise<FeedEvent> => ({
    type,
    text,
    ...(await presentActor(view, source, names)),
    created_at: source.time,
  });
  const items = new Map<string, Found>();
  const bulk = new Map<string, number>();
  let later = now;
  for await (const [seq, commit] of commitsBackTo(view, since)) {
    // An entry from a clock that was ahead is no later than the one after it.
    later = isFuture(commit.time, now) ? later : commit.time;
    const sources = sourcesOf(seq, commit, later).filter(matches);
    const [first] = sources;
    if (first && isBulk(commit)) {
      const key = `${commit.account} ${first.change.type === "task.update" ? "changed" : "wrote"}`;
      const count = (bulk.get(key) ?? 0) + new Set(sources.map(({ task }) => task)).size;
      bulk.set(key, count);
      const verb = first.change.type === "task.create" ? "added" : "changed";
      const event = {
        ...(items.get(key)?.events[0] ?? (await present(first, "bulk", ""))),
        text: `${verb} ${count} tasks`,
      };
      items.set(key, { task_id: null, short_id: null, title: "Many tasks", status: null, events: [event], earlier: 0 });
      continue;
    }
    for (const source of sources.toReversed()) {
      const known = items.get(source.task);
      if (known?.events.length === EVENTS_EACH) known.earlier++;
      const told = known?.events.length === EVENTS_EACH ? undefined : await describe(view, source.task, source);
      if (!told) continue;
      const item = known ?? { ...(await headingOf(view, source.task)), events: [], earlier: 0 };
      item.events.unshift(await present(source, ...told));
      items.set(source.task, item);
    }
    if (items.size > limit) break;
  }
  return [...items.values()];
}

async function headingOf(view: ProjectView, id: string): Promise<Omit<Found, "events" | "earlier">> {
  const task = await view.task(id);
  if (task) return presentRelated(view, task);
  const [row, { content }] = [await view.log.row(rowKey.task(id)), await view.current(id, "card")];
  return { task_id: id, ...(row ? idsOf(view, row) : { short_id: null }), title: content?.title ?? "", status: null };
}

export async function readFeed(
  input: { project?: string; since?: string | number; by?: string; limit: number },
  { session, project: named }: Context,
): Promise<Feed> {
  const { by, limit } = input;
  const now = session.now();
  const since = input.since === undefined ? now - DAY : await parsePast(input.since, now);
  const projects = input.project === undefined ? await session.projects() : [await named()];
  const outcomes = await acrossProjects(projects, (project) =>
    project.read((view) => feedOf(view, { since, now, limit, by })),
  );
  const [items, errors] = [[] as FeedItem[], [] as InboxError[]];
  for (const outcome of outcomes) {
    const { name: project, id: project_id } = outcome.project;
    if ("result" in outcome) items.push(...(outcome.result ?? []).map((item) => ({ project, project_id, ...item })));
    else if (projects.length > 1 && outcome.error instanceof OpenMatesError && outcome.error.code !== "INTEGRITY_ERROR")
      errors.push({ project, ...outcome.error.data });
    else throw outcome.error;
  }
  if (outcomes.length > 0 && outcomes.every((outcome) => "result" in outcome && !outcome.result))
    fail("USAGE", `"${by}" is nobody in these projects. Use me, a member's name, or an AI such as codex.`, {
      field: "by",
    });
  const last = ({ events }: FeedItem): number => events.at(-1)?.created_at ?? 0;
  items.sort((a, b) => last(b) - last(a));
  return { since, items: items.slice(0, limit), complete: items.length <= limit, errors };
}
