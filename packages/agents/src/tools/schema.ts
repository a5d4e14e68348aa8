import type { Shape } from "@openmates/sdk";
import * as z from "zod/mini";

type Schema = z.core.JSONSchema.JSONSchema;

export interface InputSchema {
  [keyword: string]: unknown;
  type: "object";
  properties: Record<string, object>;
  required?: string[];
}

/** Operations take a value in several forms. A model needs one, and some providers refuse unions. */
function simplest({ anyOf, type, items, properties, required, examples, description, ...rest }: Schema): Schema {
  if (anyOf) return { ...simplest(anyOf[0] as Schema), ...(description && { description }) };
  return {
    type: [type].flat()[0],
    items: items && simplest(items as Schema),
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, simplest(field as Schema)])),
    required,
    enum: (examples as string[] | undefined) ?? rest.enum,
    description,
  } as Schema;
}

export function inputSchema(fields: Shape): InputSchema {
  const schema = simplest(z.toJSONSchema(z.object(fields), { io: "input" }));
  // The round trip drops the keywords that have no value.
  return JSON.parse(JSON.stringify({ ...schema, properties: schema.properties ?? {} }));
}
