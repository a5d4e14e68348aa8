import {
  type AttachmentContent,
  type CallOptions,
  callOperation,
  type ErrorData,
  fail,
  OpenMatesError,
  type Operation,
  type OperationTable,
  type Session,
  suggest,
} from "@openmates/sdk";
import type { Syntax } from "../shared/command-line.ts";
import { EXPOSED, LOCAL_FIELDS, type Name } from "../shared/exposed.ts";
import { pageOperations } from "./page-operations.ts";

type Input = Record<string, unknown>;

export interface Backend {
  session: Session;
  operations: OperationTable;
  /** What only this backend's pages call, and no other front end has. */
  pageOperations?: OperationTable;
  /** How each command takes its input, for the commands that the page shows. */
  syntax: Record<string, Syntax>;
}

export function failureOf(error: unknown): ErrorData {
  if (error instanceof OpenMatesError) return error.data;
  return { code: "INTERNAL_ERROR", message: `Something went wrong: ${(error as Error).message}` };
}

/** Calls an operation with the page's `input`. Only `added`, which the backend supplies, may carry a local field. */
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

/** The operations that a page may call here. The page offers no others. */
export const offeredBy = ({ operations }: Backend): Name[] => EXPOSED.filter((name) => name in operations);

export async function callFromPage(
  backend: Backend,
  name: string,
  input: Input,
  options: CallOptions,
): Promise<unknown> {
  const own = { ...pageOperations, ...backend.pageOperations };
  if (Object.hasOwn(own, name)) return callTrusted({ ...backend, operations: own }, name, input, options);
  if (!(EXPOSED as readonly string[]).includes(name)) fail("FORBIDDEN", `The board cannot call "${name}".`);
  if (!(name in backend.operations)) fail("FORBIDDEN", "This needs a computer.", suggest("To do it there", name));
  return callTrusted(backend, name, input, options);
}

/** Comments with files that the page has chosen. */
export function addFiles(backend: Backend, input: Input, attach: { name: string; data: unknown }[]): Promise<unknown> {
  return callTrusted(backend, "tasks.activity.add", input, { added: { attach } });
}

export function getFile(backend: Backend, input: Input): Promise<AttachmentContent> {
  return callTrusted(backend, "tasks.attachments.get", input) as Promise<AttachmentContent>;
}
