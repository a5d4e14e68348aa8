import type * as z from "zod/mini";

let compile: typeof z.compile | undefined;
const compiled = new WeakMap<z.ZodMiniType, z.ZodMiniType>();

/** Has schemas compiled from now on. That costs more than a whole command saves, and pays over many entries. */
export async function expectManyChecks(): Promise<void> {
  ({ compile } = await import("./schema-compiler.ts"));
}

export function fits(schema: z.ZodMiniType, value: unknown): boolean {
  if (compile && !compiled.has(schema)) compiled.set(schema, compile(schema));
  return (compiled.get(schema) ?? schema).safeParse(value).success;
}
