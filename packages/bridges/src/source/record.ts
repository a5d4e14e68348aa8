import {
  type Advice,
  type AiIdentity,
  type Card,
  fail,
  type ImportedFacts,
  type Metadata,
  type Status,
} from "@openmates/sdk";

export const FORMATS = [
  "openmates",
  "beads",
  "backlog-md",
  "taskmaster",
  "taskwarrior",
  "linear",
  "jira",
  "todoist",
  "notion",
  "github",
  "csv",
] as const;
/** A format that tasks can be imported from. */
export type ImportFormat = (typeof FORMATS)[number];

/** An instant in Unix seconds, or a day with no time as `YYYY-MM-DD`. */
export type When = number | string;

export interface SourceComment {
  /** The thread of the AI that wrote it. */
  thread?: string;
  /** Set only by our own exports, whose comments keep their ids. */
  uuid?: string;
  author?: string;
  createdAt?: number;
  editedAt?: number;
  text: string;
  /** Set only by our own exports. */
  files?: { name: string; data: Uint8Array }[];
}

/** A milestone or a cycle. A detail that is undefined is one that the source does not give. */
export interface SourceMilestone {
  name: string;
  /** The team or project that it belongs to there, which tells it from another of the same name. */
  group?: string;
  description?: string;
  /** Days, as `YYYY-MM-DD`. */
  start?: string;
  due?: string;
  closed?: boolean;
  closedAt?: number;
}

/** One task as a source describes it, in the same terms for every format. */
export interface SourceTask {
  /** Where it stands in the source, for messages: "row 12". */
  place: string;
  /** Unique in the source. Other records refer to this one by it. */
  key: string;
  /** The id that people know it by, where the source has ids. */
  id?: string;
  /** Set only by our own exports, whose tasks keep their ids. */
  uuid?: string;
  title: string;
  description: string;
  status: Status;
  priority: number;
  labels: string[];
  due?: When;
  startAt?: number;
  milestone?: SourceMilestone;
  estimate?: number;
  parent?: string;
  dependsOn: string[];
  discoveredFrom?: string;
  /** Links that the source writes on their other end. */
  children?: string[];
  blocks?: string[];
  criteria: { text: string; done: boolean }[];
  comments: SourceComment[];
  assignee?: string;
  author?: string;
  createdAt?: number;
  updatedAt?: number;
  closedAt?: number;
  /** What has no field of its own here, under the source's names. */
  extras: Record<string, unknown>;
  /** What only our own exports carry. */
  own?: {
    card: Partial<Card>;
    ai?: AiIdentity;
    metadata?: Metadata;
    carriedFrom?: SourceMilestone[];
    /** Whether the assignee is the one who made the export. */
    assignedToExporter: boolean;
    /** The facts of an earlier import, which stay as they are. */
    facts?: ImportedFacts;
  };
}

export function sourceTask(place: string, key: string, title: string, id?: string): SourceTask {
  return {
    place,
    key,
    id,
    title,
    description: "",
    status: "todo",
    priority: 0,
    labels: [],
    dependsOn: [],
    criteria: [],
    comments: [],
    extras: {},
  };
}

export function badRecord(place: string, problem: string, advice?: Advice): never {
  return fail("INVALID_INPUT", `Nothing was imported. At ${place}: ${problem}`, advice);
}

/** A value as a message shows it. */
export function quoted(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > 80 ? `${text.slice(0, 78)}…"` : text;
}

/** Gives records that have no id a key: the name itself, numbered from its second use. */
export function keyMaker(): (name: string) => string {
  const uses = new Map<string, number>();
  return (name) => {
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    return use === 1 ? name : `${name}\n${use}`;
  };
}

/** A description followed by the source's other long texts, each under its heading. */
export function withSections(description: string, sections: Record<string, string | undefined>): string {
  const parts = Object.entries(sections).map(([heading, text]) => text && `## ${heading}\n\n${text}`);
  return [description, ...parts].filter(Boolean).join("\n\n");
}
