import type { Operations } from "@openmates/host";
import { OpenMatesError } from "@openmates/protocol/errors";
import type { ErrorData, TaskWrite, WaitingAnswer } from "@openmates/sdk";
import { signal } from "@preact/signals";
import type * as z from "zod/mini";
import type { Syntax } from "../../shared/command-line.ts";
import type { EXPOSED } from "../../shared/exposed.ts";
import { type PageMessage, type ProjectState, type ServerMessage, SUBPROTOCOL } from "../../shared/wire.ts";
import { refresh } from "./revision.ts";
import { showNotice } from "./toasts.ts";

export type Name = (typeof EXPOSED)[number];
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

const SECRET_KEY = "secret";
const TICKET_KEY = "ticket";

/** `lost` once `openmates ui` has gone, and `locked` if it never let this page in. */
export const connectionState = signal<"connecting" | "open" | "lost" | "locked">("connecting");
export const projectStates = signal<Record<string, ProjectState>>({});
/** Those who have answered a code of this computer's, and wait to be admitted. */
export const answers = signal<WaitingAnswer[]>([]);
export const syntax = signal<Record<string, Syntax>>({});

const pending = new Map<number, Pending>();
let socket: WebSocket;
let opened: Promise<unknown>;
let secret: string;
let lastId = 0;

export const errorOf = ({ code, message, ...advice }: ErrorData): OpenMatesError =>
  new OpenMatesError(code, message, advice);
const unreachable = (): OpenMatesError =>
  errorOf({ code: "INVALID_STATE", message: "The board lost its connection to openmates ui. Is it still running?" });

function takeKeyFromAddress(): string | undefined {
  const [, kind, given] = /^#(key|ticket)=([\w-]+)$/.exec(location.hash) ?? [];
  if (given) history.replaceState(null, "", location.pathname + location.search);
  if (kind !== "ticket") return given;
  // The browser's history may bring back a ticket that this browser has already used.
  const kept = localStorage.getItem(SECRET_KEY);
  return localStorage.getItem(TICKET_KEY) === given && kept ? kept : `${given}.${crypto.randomUUID()}`;
}

export async function post(path: string, body: BodyInit, headers?: Record<string, string>): Promise<Response> {
  if (connectionState.value !== "open") throw unreachable();
  return fetch(`/api/${path}`, { method: "POST", body, headers: { ...headers, Authorization: `Bearer ${secret}` } });
}

function receive(message: ServerMessage): void {
  if ("id" in message) {
    const call = pending.get(message.id);
    if ("text" in message) call?.onText?.(message.text);
    else if ("write" in message) call?.onWrite?.(message.write);
    else if ("error" in message) call?.reject(errorOf(message.error));
    else call?.resolve(message.output);
  } else if ("notice" in message) showNotice(message.notice);
  else if ("syntax" in message) syntax.value = message.syntax;
  else {
    if ("answers" in message) answers.value = message.answers;
    if ("changed" in message)
      projectStates.value = { ...projectStates.value, [message.changed.project]: message.changed };
    refresh();
  }
}

export function connect(): void {
  secret = takeKeyFromAddress() ?? localStorage.getItem(SECRET_KEY) ?? "none";
  socket = new WebSocket(`ws://${location.host}/api/socket`, [SUBPROTOCOL, secret]);
  opened = new Promise((resolve) => {
    for (const event of ["open", "close"]) socket.addEventListener(event, resolve);
  });
  socket.onopen = () => {
    // For this launch's other tabs. Only a key that worked is kept, since any site can link here with a wrong one.
    localStorage.setItem(SECRET_KEY, secret);
    const [ticket = "", own] = secret.split(".");
    if (own) localStorage.setItem(TICKET_KEY, ticket);
    if (connectionState.value !== "connecting") refresh();
    connectionState.value = "open";
  };
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    for (const call of pending.values()) call.reject(unreachable());
    connectionState.value = connectionState.value === "open" || connectionState.value === "lost" ? "lost" : "locked";
  };
}

// Whoever holds the port now may not be the board, so only a new launch's secret brings the page back.
function resume(): void {
  if (socket.readyState === WebSocket.CLOSED) connect();
  else takeKeyFromAddress();
}
addEventListener("hashchange", resume);
addEventListener("storage", ({ key }) => key === SECRET_KEY && resume());

/** Calls an operation of the CLI's table. Screens use `useQuery` and `act`, which add the project. */
export function request<N extends Name>(name: N, input: InputOf<N>, options?: StreamOptions): Promise<OutputOf<N>> {
  return callServer(name, input, options) as Promise<OutputOf<N>>;
}

/** As `request`, and also for what only the board's server offers. */
export async function callServer(
  name: Name | "drafts.read" | "drafts.write",
  input: Record<string, unknown>,
  options: StreamOptions = {},
): Promise<unknown> {
  await opened;
  options.signal?.throwIfAborted();
  if (socket.readyState !== WebSocket.OPEN) throw unreachable();
  const send = (message: PageMessage): void => socket.send(JSON.stringify(message));
  const id = ++lastId;
  send({ id, name, input });
  options.signal?.addEventListener("abort", () => pending.has(id) && send({ id, abort: true }));
  const answered = new Promise<unknown>((resolve, reject) => pending.set(id, { ...options, resolve, reject }));
  return answered.finally(() => pending.delete(id));
}
