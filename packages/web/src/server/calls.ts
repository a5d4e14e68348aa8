import {
  type CallOptions,
  callOperation,
  draftOperations,
  type ErrorData,
  fail,
  OpenMatesError,
  type Operation,
  type OperationTable,
  type Session,
} from "@openmates/sdk";
import type { Syntax } from "../shared/command-line.ts";
import { EXPOSED, LOCAL_FIELDS } from "../shared/exposed.ts";

type Input = Record<string, unknown>;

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

/** Calls an operation with the page's `input`. Only `added`, which the server supplies, may carry a local field. */
export function callTrusted(
  { session, operations }: Backend,
  name: string,
  input: Input,
  { added, ...options }: CallOptions & { added?: Input } = {},
): Promise<unknown> {
  const field = LOCAL_FIELDS.find((local) => local in input);
  if (field) fail("FORBIDDEN", `The board cannot name files on this computer, so it takes no "${field}".`);
  const operation = operations[name] as Operation;
  return callOperation(session, operation, { ...input, ...added }, { ...options, refreshing: true });
}

export async function callFromPage(
  backend: Backend,
  name: string,
  input: Input,
  options: CallOptions,
): Promise<unknown> {
  if (Object.hasOwn(draftOperations, name))
    return callTrusted({ ...backend, operations: draftOperations }, name, input, options);
  if (!(EXPOSED as readonly string[]).includes(name)) fail("FORBIDDEN", `The board cannot call "${name}".`);
  return callTrusted(backend, name, input, options);
}
