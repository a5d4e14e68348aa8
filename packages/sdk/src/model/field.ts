import type * as z from "zod/mini";

/** What a value means, which decides how it is read from an input, copied and shown. */
export type Format =
  /** Text, a number or a flag that stands for itself. */
  | "plain"
  /** Unix seconds. */
  | "time"
  /** Unix seconds, or `YYYY-MM-DD` for that day in every time zone. */
  | "time or day"
  | "priority"
  | "checklist"
  /** The id of another task of the project, or a list of them. */
  | "task"
  /** The id of a milestone of the project, or a list of them. */
  | "milestone"
  /** An app's own JSON, of which history says only that it changed. */
  | "metadata"
  | "account"
  | "assignee";

/** Free text, which can reach an agent. Its authors are tracked, and a run needs consent to it. */
export interface FreeText<Value> {
  /**
   * `prompt` text is in an agent's prompt, and an `instruction` reaches it through its tools. Taking either away
   * changes what the agent is asked to do. `state` only says how the work stands.
   */
  role: "prompt" | "instruction" | "state";
  /** What consent is given to. Stored consents hold its hash, so it must never change. */
  words(value: Value): string;
  /** The part of the value that is text, if other parts can change without anyone writing any. */
  part?(value: Value): unknown;
}

/** How one field of a task behaves. */
export interface Field<Value = never> {
  /** Its name in history and watch events. Null keeps it out of them. */
  name: string | null;
  /** What a sentence calls it. */
  label: string;
  format: Format;
  /** What becomes of two edits that did not see each other. With `replace` the later one wins, and both are told. */
  merge: "replace" | "set" | "checklist" | "lines" | "keys";
  /** What can take it back: `restore` and `undo`, only `undo`, or neither. */
  revert: "restore" | "undo" | "never";
  /** The field that it is a part of. It is restored with that, and undo leaves it alone if that has changed since. */
  follows?: "status" | "position";
  /** `none` if its schema admits no free text, and `withheld` if no task that an agent is given holds it. */
  text: FreeText<Value> | "none" | "withheld";
}

/** A field of a task's sealed card. */
export interface CardField<Value = never> extends Field<Value> {
  /** A default that the card leaves out, as it does null and an empty list. */
  unset?: number | boolean;
  /** The most items that a list may have. */
  most?: number;
  /** Whether a task that moves to another project takes the value along. */
  moves: boolean;
  /** Its input in `create` and `edit`, if they set it by its own key. */
  input?(): z.ZodMiniType;
  /** Set if a task's JSON holds the value unchanged under `name`. Printers and exports then show it under this heading. */
  heading?: string;
}

/** One value that people edit, with no free text. */
export const ORDINARY = { format: "plain", merge: "replace", revert: "restore", moves: true, text: "none" } as const;

type Traits<Stored> = Partial<CardField<NonNullable<z.output<Stored>>>> & Pick<Field, "name">;

/**
 * Makes an entry of the table, and keeps its exact type. A trait that it leaves out is an `ORDINARY` field's, and its
 * label is its name unless it gives one.
 * @param stored - The schema of its value. Any member can seal anything, so readers check it.
 */
export function cardField<Stored extends z.ZodMiniType, const Entry extends Traits<Stored>>(
  stored: () => Stored,
  entry: Entry,
): Omit<typeof ORDINARY, keyof Entry> & Entry & { label: string; stored(): Stored } {
  return { ...ORDINARY, label: entry.name ?? "", ...entry, stored };
}
