import { ACTIVE_AIS, field, lazy, type NextStep, UUID_PATTERN } from "@openmates/sdk";
import * as z from "zod/mini";
import { RUN_STATES } from "../states.ts";

export const NAME_PATTERN = /^[A-Za-z0-9][\w.:/@[\]-]{0,199}$/;

export const orNull = <Schema extends z.ZodMiniType>(schema: Schema) => z._default(z.nullable(schema), null);
export const list = <Item extends z.ZodMiniType>(item: Item) => z._default(z.array(item), []);
const tally = () => z._default(z.number().check(z.gte(0)), 0);
const text = () => orNull(z.string());
const time = () => orNull(field.time());
const name = () => orNull(z.string().check(z.regex(NAME_PATTERN)));
const commitId = () => z.string().check(z.regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/));

/** A front end may offer to run a step, so any step but these is dropped. */
const step = (): z.ZodMiniType<NextStep | null> =>
  z.catch(
    z.nullable(
      z.object({
        purpose: z.string(),
        operation: z.enum(["agents.list", "runner.limits", "runner.configure", "skills.approve", "tasks.run"]),
        input: z.optional(
          z.partial(z.object({ id: z.string(), name: z.string(), base: z.null(), readable: z.array(z.string()) })),
        ),
      }),
    ),
    null,
  );

const storedBlob = () =>
  z.object({ blob: z.object({ hash: field.hash(), size: field.count() }), key: field.hash(), size: field.count() });

export const diffSchema = lazy(() =>
  z.object({
    files: z.array(z.object({ path: z.string(), added: z.nullable(z.number()), removed: z.nullable(z.number()) })),
    text: storedBlob(),
    complete: z.boolean(),
  }),
);

/** What whoever sends a task may say. Only the run's computer sets the other fields. */
export const requestSchema = lazy(() =>
  z.object({
    /** A device's id. */
    computer: field.hash(),
    trigger: z.enum(["sent", "auto_claim", "retry", "rejection", "schedule"]),
    agent: orNull(z.enum(ACTIVE_AIS)),
    model: name(),
    skill: name(),
    /** A name that the computer's owner gave to a folder, never a path. */
    folder: name(),
    /** The number of the run whose thread this one continues. */
    continues: orNull(field.count()),
  }),
);

export const runSchema = lazy(() =>
  z.looseObject({
    ...requestSchema().shape,
    state: z._default(z.enum(RUN_STATES), "queued"),
    waitsFor: text(),
    /** What would help the run on, at its computer. */
    next: z._default(step(), null),
    /** The runner made it by itself, so those who marked or moved the task count as its senders. */
    automatic: z._default(z.boolean(), false),
    /** Whether it has taken the task's claim. */
    claimed: z._default(z.boolean(), false),
    /** How many runs led to this one, each by creating the next one's task. */
    depth: tally(),
    thread: orNull(z.string().check(z.regex(UUID_PATTERN))),
    /** Every thread that it has had, since a thread that is gone is replaced. */
    threads: list(z.string()),
    /** The starts of the hashes of the texts that the thread has been given. */
    heard: list(z.string()),
    /** `revised` marks a request that replaced an unanswered one, which its reader may not have seen. */
    approval: orNull(z.object({ hash: field.hash(), pieces: z.array(field.hash()), revised: z.boolean() })),
    question: orNull(
      z.object({
        kind: z.enum(["question", "permission"]),
        text: z.string(),
        hash: field.hash(),
        /** The hash of what a permission is for. */
        subject: z.string(),
        askedAt: field.time(),
        expiresAt: field.time(),
      }),
    ),
    /** When it may go on after a rate limit. */
    notBefore: time(),
    /** When `notBefore` was worked out. */
    limitedAt: time(),
    setbacks: tally(),
    crashes: tally(),
    /** Set for a subtask of a split. */
    effort: orNull(z.enum(["low", "medium", "high"])),
    fallbackModel: name(),
    startedAt: time(),
    endedAt: time(),
    deadline: time(),
    seconds: tally(),
    tokens: tally(),
    estimate: orNull(z.number()),
    warning: text(),
    /** The agent's own account, from when it hands in its work until a check sends that back. */
    handedIn: text(),
    summary: text(),
    /** The task's version once the run had moved it to awaiting_approval. */
    submittedAs: tally(),
    work: orNull(
      z.object({
        /** Of the worktree, and of the branch after `openmates/`. */
        name: z.string().check(z.regex(/^[A-Za-z0-9]{1,20}-[0-9a-f]{1,15}(-[0-9a-f]{8})?$/)),
        base: z.string(),
        /** The commit against which the work is shown. */
        start: commitId(),
        stackedOn: list(z.object({ task: field.uuid(), commit: commitId() })),
        /** Files and folders that would be left out, but that a reviewer asked for. */
        included: list(z.string()),
        /** The blobs whose conflict markers the computer's owner allowed. */
        fixtures: list(commitId()),
      }),
    ),
    commit: orNull(commitId()),
    /** The commit's message and the pull request's text. Release 0.1.0 stored none. */
    text: orNull(z.object({ title: z.string(), body: z.string() })),
    /** The base's remote when the work was handed in. */
    remote: text(),
    /** Whether `gh` was then logged in where that remote is. */
    forge: orNull(z.boolean()),
    leftOut: list(
      z.object({
        path: z.string(),
        reason: z.enum(["setup", "credential", "ignored", "flagged", "late", "submodule", "unstorable"]),
        changed: z.optional(z.boolean()),
      }),
    ),
    /** `head` is what was pushed to `branch` for `commit`. It differs if the diff had to be moved onto the base. */
    published: orNull(z.object({ commit: commitId(), head: commitId(), branch: z.string() })),
    /** The computer's answer to the newest order to publish or include that has been dealt with. */
    answer: orNull(z.object({ order: field.count(), error: text() })),
    check: orNull(z.object({ command: z.string(), passed: z.boolean(), output: z.string() })),
    diff: orNull(diffSchema()),
    pullRequest: orNull(z.string().check(z.regex(/^https?:\/\/\S+$/))),
    /** The entry of the newest approval that waits for the computer's owner, because its sender may not merge there. */
    heldApproval: tally(),
    /** `order` is the number of the entry whose approval this answers. */
    merge: orNull(z.object({ state: z.enum(["merged", "failed"]), order: field.count(), error: text() })),
    /** What holds its landing up, as of the order in entry `order`. With `holds`, later approvals wait too. */
    delay: orNull(
      z.object({
        order: field.count(),
        reason: z.string(),
        holds: z.boolean(),
        /** The base's tip fails by itself. `commands` is the hash of the set-up command and the check. */
        paused: orNull(
          z.object({
            tip: commitId(),
            step: z.enum(["set-up command", "check"]),
            output: z.string(),
            commands: field.hash(),
          }),
        ),
      }),
    ),
    /** Written before the base moves. `head` stands for `commit` there, and `passed` is the hash of what was checked. */
    checked: orNull(z.object({ commit: commitId(), head: commitId(), passed: field.hash() })),
    /** Why its work could not land, for the agent of the task's next run. */
    feedback: orNull(z.object({ reason: z.string(), output: z.string() })),
    /** The runner queued that next run by itself. */
    sentBack: z._default(z.boolean(), false),
    /** The run changed nothing, and its computer has seen that someone added commits to its branch. */
    branchMoved: z._default(z.boolean(), false),
    /** How `commit` stands to the base, and to the commit that was last approved. */
    outlook: orNull(
      z.object({
        commit: commitId(),
        conflicts: z.array(z.string()),
        sinceApproval: orNull(z.object({ commit: commitId(), diff: diffSchema() })),
      }),
    ),
  }),
);

/** Offsets count UTF-16 units from the start of the run's output. */
export const segmentSchema = lazy(() => z.object({ start: field.count(), end: field.count(), text: storedBlob() }));

export type RunRequest = z.input<ReturnType<typeof requestSchema>>;
export type RunValue = z.output<ReturnType<typeof runSchema>>;
export type StoredBlob = z.output<ReturnType<typeof storedBlob>>;

export const orderSchema = lazy(() =>
  z.union([
    z.object({ type: z.enum(["stop", "finish", "report", "lost", "recheck"]) }),
    z.object({ type: z.literal("snooze"), question: field.hash(), until: field.time() }),
    z.object({ type: z.enum(["approve", "deny"]), hashes: z.array(field.hash()) }),
    // `index` orders the approvals that were given together.
    z.object({ type: z.literal("merge"), commit: commitId(), index: z.optional(field.count()) }),
    z.object({ type: z.literal("publish"), commit: commitId() }),
    z.object({ type: z.literal("submit"), commit: z.nullable(commitId()) }),
    z.object({ type: z.literal("include"), commit: z.nullable(commitId()), paths: z.array(z.string()) }),
  ]),
);

export type OrderValue = z.output<ReturnType<typeof orderSchema>>;
