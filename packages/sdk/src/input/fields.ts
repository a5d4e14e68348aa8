import { utf8 } from "@openmates/crypto";
import { fail, LIMITS, lazy } from "@openmates/protocol";
import * as z from "zod/mini";

/** The fields of an operation's input. */
export type Shape = z.core.$ZodLooseShape;
/** An input once it has been checked. */
export type Parsed<Fields extends Shape> = z.output<z.ZodMiniObject<Fields>>;

/** Describes a field, for help texts and tool lists. */
export function about<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  z.globalRegistry.add(schema, { description });
  return schema;
}

export function optional<Schema extends z.ZodMiniType>(schema: Schema, description: string): z.ZodMiniOptional<Schema> {
  return about(z.optional(schema), description);
}

// A command builds all its inputs' schemas, so they share their inner parts. `about` must not be given one of those.
const anyText = lazy(() => z.string());
const yesOrNo = lazy(() => z.boolean());
const anyTexts = lazy(() => several(anyText()));

export const flag = (description: string) => optional(yesOrNo(), description);
export const count = (description: string) => optional(z.int().check(z.gte(1)), description);
export const optionalText = (description: string) => optional(anyText(), description);
export const optionalTexts = (description: string) => optional(anyTexts(), description);

/** One item or a list of them, as a list. */
export function several<Schema extends z.ZodMiniType>(item: Schema) {
  return z.pipe(
    z.union([z.array(item), item]),
    z.transform((value) => [value].flat() as z.output<Schema>[]),
  );
}

/** Lower case, with `_` for `-` and spaces. */
export function normalWord(text: string): string {
  return text.trim().toLowerCase().replace(/[- ]+/g, "_");
}

/**
 * One of a few words, in any case and with `-` or a space for `_`. In `z.globalRegistry`, the text's schema has the
 * words as `examples` and the other accepted words as `aliases`.
 */
export function choice<const Word extends string>(
  name: string,
  words: readonly Word[],
  aliases: Record<string, Word> = {},
) {
  const text = z.string();
  z.globalRegistry.add(text, { examples: [...words], aliases: Object.keys(aliases) });
  return z.pipe(
    text,
    z.transform((typed): Word => {
      const word = normalWord(typed);
      if (Object.hasOwn(aliases, word)) return aliases[word] as Word;
      return words.includes(word as Word)
        ? (word as Word)
        : fail("USAGE", `"${typed}" is not a ${name}. Use one of: ${words.join(", ")}.`);
    }),
  );
}

const dateForms = lazy(() => {
  const object = z.date();
  // JSON has no dates, and zod refuses to describe one. There it is ISO text.
  object._zod.toJSONSchema = () => ({ type: "string" });
  const seconds = z.transform((value: Date) => Math.floor(value.getTime() / 1000));
  return [anyText(), z.int(), z.pipe(object, seconds)] as const;
});

/** A date as text, as Unix seconds, or as a `Date`, which becomes Unix seconds. `parseWhen` reads the result. */
export const date = () => z.union(dateForms());

/** Text that is not blank, of at most `most` characters. */
export function shortText(name: string, most: number = LIMITS.titleCharacters): z.ZodMiniString<string> {
  return z.string().check(({ value }) => {
    if (value.length > 2 * most || (value.length > most && [...value].length > most)) {
      fail("LIMIT_EXCEEDED", `A ${name} can have at most ${most.toLocaleString("en")} characters.`);
    }
    if (value.trim() === "") fail("USAGE", `A ${name} cannot be empty.`);
  });
}

export function longText(name: string, { blank = false } = {}): z.ZodMiniString<string> {
  return z.string().check(({ value }) => {
    if (value.length > LIMITS.textBytes || utf8(value).length > LIMITS.textBytes) {
      fail("LIMIT_EXCEEDED", `A ${name} can be at most 1 MiB long.`);
    }
    if (!blank && value.trim() === "") fail("USAGE", `A ${name} cannot be empty.`);
  });
}

const anyLabels = lazy(() => several(shortText("label", LIMITS.labelCharacters)));
export const labels = (description: string) => optional(anyLabels(), description);

/** The schemas of inputs that name the task which a call is about. */
export const NAMES_TASK = new WeakSet<object>();

/** Marks an input in which another project's key can choose the project. */
export function namesTask<Schema extends object>(schema: Schema): Schema {
  NAMES_TASK.add(schema);
  return schema;
}

export const taskId = () => namesTask(about(z.string(), "A task: TASK-12, 12, or its UUID"));
export const taskIds = () =>
  namesTask(
    about(
      z.union([z.array(z.string()).check(z.minLength(1)), z.string()]),
      "One or more tasks: TASK-12, 12, or a UUID",
    ),
  );
export const asAssignee = () => flag("Act as the AI that the task is assigned to");
export const deliveryId = () =>
  optional(shortText("delivery id"), "A key of your own: repeating a call with the same key writes once");
