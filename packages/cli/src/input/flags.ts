import { flagName } from "@openmates/web/shared/command-line";
import * as z from "zod/mini";
import type { Command } from "../core/command.ts";

export interface Flag {
  /** As it is typed, without the dashes. */
  name: string;
  field: string;
  type: "string" | "number" | "boolean";
  many: boolean;
  required: boolean;
  description: string;
  choices?: string[];
  /** Its value names a file that holds the field's text. */
  fromFile?: boolean;
}

/** The fields that can be read from a file, each with what to tell someone whose file is empty. */
export const FIELDS_FROM_FILES: Record<string, string | undefined> = {
  description: 'To have no description, give --description "".',
  message: undefined,
};

const AT_MOST_ONCE = { many: false, required: false };

export const GLOBAL_FLAGS: Flag[] = [
  { ...AT_MOST_ONCE, name: "project", field: "project", type: "string", description: "The project to use" },
  { ...AT_MOST_ONCE, name: "json", field: "json", type: "boolean", description: "Print one JSON value" },
  { ...AT_MOST_ONCE, name: "help", field: "help", type: "boolean", description: "Show help" },
];

/** A schema and all that it wraps, as far as they say what may be typed. */
function unwrap(schema: z.core.$ZodType): z.core.$ZodTypes[] {
  const own = schema as z.core.$ZodTypes;
  const { def } = own._zod;
  if (def.type === "union") return [own, ...def.options.flatMap(unwrap)];
  const inner = "innerType" in def ? def.innerType : def.type === "pipe" ? def.in : def.type === "array" && def.element;
  return inner ? [own, ...unwrap(inner)] : [own];
}

/** A command's own flags, derived from its input schema. */
export function flagsOf(command: Command): Flag[] {
  return Object.entries(command.fields()).flatMap(([field, schema]): Flag[] => {
    const layers = unwrap(schema);
    const has = (type: string): boolean => layers.some((layer) => layer._zod.def.type === type);
    const notes = layers.map((layer) => z.globalRegistry.get(layer));
    // Structured input is for programs.
    if ((has("object") || has("record") || has("custom")) && !has("string")) return [];
    const flag: Flag = {
      name: flagName(field, command),
      field,
      type: has("string") || has("enum") ? "string" : has("boolean") ? "boolean" : has("number") ? "number" : "string",
      many: has("array"),
      required: schema._zod.optin === undefined,
      description: notes.find((note) => note?.description)?.description ?? "",
      choices: notes.find((note) => note?.examples)?.examples as string[] | undefined,
    };
    if (!Object.hasOwn(FIELDS_FROM_FILES, field)) return [flag];
    const description = `Read the ${field} from a file, or with - from stdin`;
    return [flag, { ...flag, name: `${flag.name}-file`, required: false, description, fromFile: true }];
  });
}

/** The flags that may also be given by position, in that order. */
export function positionalsOf(command: Command, flags = flagsOf(command)): Flag[] {
  return (command.args ?? []).flatMap((field) => flags.find((flag) => flag.field === field) ?? []);
}
