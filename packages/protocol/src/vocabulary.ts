export const STATUSES = [
  "backlog",
  "todo",
  "in_progress",
  "blocked",
  "awaiting_approval",
  "done",
  "cancelled",
  "failed",
] as const;
/** Where a task stands in its life. */
export type Status = (typeof STATUSES)[number];

/** A closed task leaves the default list and no longer holds up its parent or dependants. */
export function isClosed(status: Status): boolean {
  return status === "done" || status === "cancelled";
}

export const ROLES = ["owner", "member", "agent", "viewer"] as const;
/** What a member may do in a project. */
export type Role = (typeof ROLES)[number];

/** The roles that may approve, delete and publish. */
export const PEOPLE = ["owner", "member"] as const;

export function isPerson(role: Role | null): boolean {
  return PEOPLE.some((own) => own === role);
}

/** The allowlist of AIs, with their display names. No caller supplies a name. */
export const AI_NAMES = {
  openmates: "OpenMates",
  codex: "Codex",
  claude_code: "Claude Code",
  cursor: "Cursor",
  gemini: "Gemini CLI",
  acp: "ACP agent",
  command: "Custom command",
  cursor_cloud: "Cursor Cloud",
  /** Any MCP client that is none of the above. */
  other_ai: "Other AI",
  opencode: "OpenCode",
} as const;
/** An AI that a task or a change can name. */
export type AiIdentity = keyof typeof AI_NAMES;

/** The agents that only a runner drives. Their threads are not verified or opened by hand. */
export const FURTHER_AIS = ["cursor", "gemini", "acp", "command", "cursor_cloud"] as const satisfies AiIdentity[];
export type FurtherAi = (typeof FURTHER_AIS)[number];

/** The AIs that may act and be assigned. `opencode` is only ever read. */
export const ACTIVE_AIS = [
  "openmates",
  "codex",
  "claude_code",
  ...FURTHER_AIS,
  "other_ai",
] as const satisfies AiIdentity[];
/** An AI that may act and be assigned. */
export type ActiveAi = (typeof ACTIVE_AIS)[number];

/** An account needs a grant before it assigns work to these. */
export const GRANTED_AIS = ["codex", "claude_code"] as const satisfies ActiveAi[];
/** An agent that an account may assign work to once it has created a task from one of that agent's threads. */
export type GrantedAi = (typeof GRANTED_AIS)[number];

/** The agents that a runner can start. */
export const RUNNABLE_AIS = [...GRANTED_AIS, ...FURTHER_AIS] as const;
/** An agent that a runner can start. */
export type RunnableAi = (typeof RUNNABLE_AIS)[number];

export function needsGrant(identity: string | undefined): identity is GrantedAi {
  return GRANTED_AIS.includes(identity as GrantedAi);
}

export function aiType(identity: AiIdentity): "openmates" | "external_ai" {
  return identity === "openmates" ? "openmates" : "external_ai";
}

/** When work with this due time or day becomes overdue, in Unix seconds. A day is over when it is over here. */
export function deadlineOf(due: number | string): number {
  return typeof due === "number" ? due : Date.parse(`${due}T23:59:59`) / 1000;
}

/** The kind of record that lets a task leave the project, by tying it to a card in another service. */
export const BRIDGE_LINK = "bridge-card";

/** The newest rules that this build can judge a log by. */
export const RULES_VERSION = 2;

// Any plain string passes for an id, but an id of one kind does not pass for another.

/** A task's UUID. */
export type TaskId = string & {
  /** Only the compiler sees it. */
  readonly idOf?: "task";
};
/** A project's id. */
export type ProjectId = string & {
  /** Only the compiler sees it. */
  readonly idOf?: "project";
};

/** A text in which each mention has its member's present name. */
export function withPresentNames(text: string, mentions: { name: string; start: number; end: number }[] = []): string {
  let [shown, from] = ["", 0];
  for (const { name, start, end } of mentions) {
    // Two members of one name are both meant, and written once.
    if (start < from) continue;
    shown += `${text.slice(from, start)}@${name}`;
    from = end;
  }
  return shown + text.slice(from);
}

/** What a task's short id starts with, and what its ids read as until the project has a key of its own. */
export const DEFAULT_KEY = "TASK";
export const KEY_PATTERN = /^[A-Z][A-Z0-9]{1,9}$/;

/** The id that people are shown for a task or a run. */
export function displayId<Id extends string | null>(named: { short_id: Id; display_id?: string }): Id | string {
  return named.display_id ?? named.short_id;
}

/** Another short id of the same project, as people are shown it. */
export function displayLike({ display_id: shown }: { display_id?: string }, shortId: string): string {
  return shown ? shortId.replace(/^TASK(?=-)/, shown.slice(0, shown.indexOf("-"))) : shortId;
}

/** The kind of record with which a device, under its own id, says that it has push on. */
export const WEB_PUSH_KIND = "web-push";
