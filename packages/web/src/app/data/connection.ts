import type { Operations as Table } from "@openmates/host";
import { OpenMatesError } from "@openmates/protocol/errors";
import type { ErrorData, TaskWrite, WaitingAnswer } from "@openmates/sdk";
import { signal } from "@preact/signals";
import type * as z from "zod/mini";
import type { pageOperations } from "../../backend/page-operations.ts";
import type { Syntax } from "../../shared/command-line.ts";
import { EXPOSED, type Name as ExposedName } from "../../shared/exposed.ts";
import type { PageMessage, ProjectState, ServerMessage } from "../../shared/wire.ts";
import { refresh } from "./revision.ts";
import { showNotice } from "./toasts.ts";

type Operations = Table & typeof pageOperations;
export type Name = ExposedName | keyof typeof pageOperations;
type Fields<N extends Name> = ReturnType<Operations[N]["input"]>;
type OwnInput<N extends Name> = keyof Fields<N> extends never ? unknown : z.input<z.ZodMiniObject<Fields<N>>>;
export type InputOf<N extends Name> = OwnInput<N> & { project?: string };
export type OutputOf<N extends Name> = Awaited<ReturnType<Operations[N]["run"]>>;

export interface StreamOptions {
  onText?(text: string): void;
  onWrite?(write: TaskWrite): void;
  signal?: AbortSignal;
}

interface Pending extends StreamOptions {
  resolve(output: unknown): void;
  reject(error: Error): void;
}

/**
 * The way to the backend, and the one place where the board and the app differ: a socket to `openmates ui`, or a worker
 * in this browser. It passes what it hears to `receive`, and reports with `opened` and `closed`.
 */
export interface Channel {
  /** What the backend runs on. */
  device: "computer" | "browser";
  /** Settles once it is known whether the backend answers. */
  ready(): Promise<unknown>;
  send(message: PageMessage): void;
  addFiles(input: Record<string, unknown>, files: File[]): Promise<unknown>;
  getFile(input: Record<string, unknown>): Promise<Blob>;
  /** What a call fails with while the backend is gone. */
  lostMessage: string;
  /** The app has screens of its own for these. */
  join?(): unknown;
  signOut?(): unknown;
}

/** `lost` once the backend has gone, and `locked` if it never let this page in. */
export const connectionState = signal<"connecting" | "open" | "lost" | "locked">("connecting");
export const projectStates = signal<Record<string, ProjectState>>({});
/** Those who have answered a code of this computer's, and wait to be admitted. */
export const answers = signal<WaitingAnswer[]>([]);
export const syntax = signal<Record<string, Syntax>>({});
const withheld = signal(new Set<string>());

const pending = new Map<number, Pending>();
export let channel: Channel;
let lastId = 0;

/** Whether the backend does this operation. Offer no control for one that it does not. */
export const can = (name: Name): boolean => !withheld.value.has(name);
/** Whether this is the app, with no computer behind the page. For wording: `can` decides what is offered. */
export const inBrowser = (): boolean => channel.device === "browser";
export const thisDevice = (): string => (inBrowser() ? "this device" : "this computer");

export const errorOf = ({ code, message, ...advice }: ErrorData): OpenMatesError =>
  new OpenMatesError(code, message, advice);
const unreachable = (): OpenMatesError => errorOf({ code: "INVALID_STATE", message: channel.lostMessage });

export function requireOpen(): void {
  if (connectionState.value !== "open") throw unreachable();
}

/** Call it before anything is drawn. */
export function setChannel(chosen: Channel): void {
  channel = chosen;
}

export function opened(): void {
  if (connectionState.value !== "connecting") refresh();
  connectionState.value = "open";
}

export function closed(): void {
  for (const call of pending.values()) call.reject(unreachable());
  connectionState.value = connectionState.value === "open" || connectionState.value === "lost" ? "lost" : "locked";
}

export function receive(message: ServerMessage): void {
  if ("id" in message) {
    const call = pending.get(message.id);
    if ("text" in message) call?.onText?.(message.text);
    else if ("write" in message) call?.onWrite?.(message.write);
    else if ("error" in message) call?.reject(errorOf(message.error));
    else call?.resolve(message.output);
  } else if ("notice" in message) showNotice(message.notice);
  else if ("syntax" in message) {
    syntax.value = message.syntax;
    withheld.value = new Set(EXPOSED.filter((name) => !message.offered.includes(name)));
  } else {
    if ("answers" in message) answers.value = message.answers;
    if ("changed" in message)
      projectStates.value = { ...projectStates.value, [message.changed.project]: message.changed };
    refresh();
  }
}

/** Calls an operation of the CLI's table. Screens use `useQuery` and `act`, which add the project. */
export function request<N extends Name>(name: N, input: InputOf<N>, options?: StreamOptions): Promise<OutputOf<N>> {
  return callServer(name, input, options) as Promise<OutputOf<N>>;
}

/** As `request`, and also for what only a page's backend offers. */
export async function callServer(
  name: Name | `app.${string}`,
  input: Record<string, unknown>,
  options: StreamOptions = {},
): Promise<unknown> {
  await channel.ready();
  options.signal?.throwIfAborted();
  requireOpen();
  const id = ++lastId;
  channel.send({ id, name, input });
  options.signal?.addEventListener("abort", () => pending.has(id) && channel.send({ id, abort: true }));
  const answered = new Promise<unknown>((resolve, reject) => pending.set(id, { ...options, resolve, reject }));
  return answered.finally(() => pending.delete(id));
}
