import {
  type CallOptions,
  callOperation,
  type ErrorData,
  fail,
  OpenMatesError,
  type Operation,
  type OperationTable,
  type Session,
} from "@openmates/sdk";
import type { Syntax } from "../shared/command-line.ts";
import { EXPOSED, LOCAL_FIELDS } from "../shared/exposed.ts";

export interface Backend {
  session: Session;
  operations: OperationTable;
  /** How each command takes its input, for the commands that the page shows. */
  syntax: Record<string, Syntax>;
}

export function failureOf(error: unknown): ErrorData {
  if (error instanceof OpenMatesError) return error.data;
  return { code: "INTERNAL_ERROR", message: `Something went wrong: ${(error as Error).message}` };
}

function refuseLocalFields(input: Record<string, unknown>): void {
  const field = LOCAL_FIELDS.find((name) => name in input);
  if (field) fail("FORBIDDEN", `The board cannot name files on this computer, so it takes no "${field}".`);
}

/** Calls an operation with the page's `input`. Only `added`, which the server supplies, may carry a local field. */
export function callTrusted(
  { session, operations }: Backend,
  name: string,
  input: Record<string, unknown>,
  { added, ...options }: CallOptions & { added?: Record<string, unknown> } = {},
): Promise<unknown> {
  refuseLocalFields(input);
  return callOperation(
    session,
    operations[name] as Operation,
    { ...input, ...added },
    { ...options, refreshing: true },
  );
}

export async function callFromPage(
  backend: Backend,
  name: string,
  input: Record<string, unknown>,
  options: CallOptions,
): Promise<unknown> {
  if (!(EXPOSED as readonly string[]).includes(name)) fail("FORBIDDEN", `The board cannot call "${name}".`);
  return callTrusted(backend, name, input, options);
}
