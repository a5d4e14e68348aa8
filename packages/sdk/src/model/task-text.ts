import type { FreeText } from "./field.ts";
import { fieldOf, type KeyWith, TASK_FIELDS } from "./task-fields.ts";

/** A field that holds free text, which can reach an agent. */
export type TextField = KeyWith<{ text: object }>;

export const textOf = (field: TextField): FreeText<unknown> => fieldOf(field).text as FreeText<unknown>;

const keys = [...new Set(["title", ...Object.keys(TASK_FIELDS)])] as TextField[];
const withRole = (role: FreeText<unknown>["role"]): TextField[] => keys.filter((key) => textOf(key).role === role);

/** The fields that are in an agent's prompt. */
export const PROMPT_FIELDS: readonly TextField[] = withRole("prompt");
/** Taking one of these away changes what an agent is asked to do. */
export const INSTRUCTIONS: readonly TextField[] = [...PROMPT_FIELDS, ...withRole("instruction")];
/** In the order in which they are shown for consent. */
export const TEXT_FIELDS: readonly TextField[] = [...INSTRUCTIONS, ...withRole("state")];
