import * as z from "zod/mini";
import type { Parsed, Shape } from "./fields.ts";

const schemas = new WeakMap<Shape, z.ZodMiniType>();

/** Checks an operation's input. A refusal names the field that is at fault. */
export async function parseInput<Fields extends Shape>(
  fields: Fields,
  input: Record<string, unknown>,
): Promise<Parsed<Fields> & { project?: string }> {
  const schema = schemas.get(fields) ?? z.strictObject({ project: z.optional(z.string()), ...fields });
  schemas.set(fields, schema);
  try {
    return schema.parse(input) as Parsed<Fields>;
  } catch (error) {
    throw (await import("./bad-input.ts")).refusal(error, fields, input);
  }
}
