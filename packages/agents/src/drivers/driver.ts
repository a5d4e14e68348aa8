import type { Writable } from "node:stream";
import type { Ports } from "../sandbox/ports.ts";
import type { SandboxNeeds } from "../sandbox/view.ts";
import type { Environment } from "../system/environment.ts";

export interface DriverOptions {
  /** All that the agent's program sees, and whose `PATH` finds it. A driver never reads `process.env`. */
  env: Environment;
  /** How long the program may take over one answer that involves no model. Eight seconds by default. */
  timeoutMs?: number;
}

export interface Thread {
  id: string;
  title: string | null;
  folder: string;
}

/** `waiting` needs a person. `closed` is known not to be open on this computer; `unknown` may be anything. */
export type ThreadStatus = "idle" | "working" | "waiting" | "failed" | "closed" | "unknown";

export interface LiveThread extends Thread {
  status: ThreadStatus;
}

export interface NewThread {
  folder: string;
  prompt: string;
  title?: string;
}

export interface OpenOptions extends NewThread {
  /** Text for the agent to read first. Unlike the prompt it may be long, and stays off the command line. */
  brief?: string;
  /** Called once, while the agent is still open. The agent owns the terminal then, so print nothing. */
  onThread?: (threadId: string) => void | Promise<void>;
}

export interface OpenResult {
  exitStatus: number;
  /** Null when the person left before a thread began. */
  threadId: string | null;
}

export interface McpServer {
  /** Letters, digits, `_` and `-`. */
  name: string;
  command: string;
  args: string[];
  /** Reaches this server alone: not a command line, and not the agent's commands. */
  env?: Record<string, string>;
}

/** How hard the model thinks, cheapest first. */
export type Effort = "low" | "medium" | "high";

export interface RunOptions extends Omit<SandboxNeeds, "needed" | "programs"> {
  /** Continues this thread instead of starting one. */
  threadId?: string;
  title?: string;
  model?: string;
  /** By default the agent's own setting. An agent that has no such setting ignores it. */
  effort?: Effort;
  /** The only MCP server of the run. Its tools need no permission, and nothing about it is saved. */
  mcpServer?: McpServer;
  /** The socket that this server joins, alone in its folder. An agent's own sandbox keeps its commands from it. */
  mcpSocket?: string;
  /** Absolute paths that it may read but not write, though its sandbox would otherwise let it. */
  frozenPaths?: string[];
  /** For its commands. An agent that has the network reaches every port anyway. */
  ports?: Ports;
  /** The agent may look at the folder but not change it. */
  readOnly?: boolean;
  /** Hears of each process group of an agent that has no lasting `pid`. Its result is called when the group has gone. */
  onSpawn?(pid: number | null): () => void;
}

export type StepKind = "command" | "edit" | "tool";

export interface StepEvent {
  type: "step";
  id: string;
  kind: StepKind;
  /** The command, the files or the tool's name. */
  title: string;
  state: "started" | "completed" | "failed";
  /** The end of what a finished step printed. */
  output?: string;
}

/**
 * The turn waits until this is answered or interrupted. Codex and Claude Code let a command that is allowed here write
 * anywhere, and Claude Code also opens the network and the denied paths to it.
 */
export interface PermissionEvent {
  type: "permission";
  kind: StepKind;
  /** For a command, the whole of what the shell would run. */
  title: string;
  reason: string | null;
  /** For a command that the agent only doubts, and gives no reason to leave the sandbox: a script that does the same. */
  script?: string;
  answer(allow: boolean): void;
}

export interface EndEvent {
  type: "end";
  outcome: "completed" | "interrupted" | "failed" | "rate_limited";
  /** The agent's own last message, never a tool's output. The error, when the turn failed or was limited. */
  message: string;
  /** When a limit lifts, in Unix seconds, if the provider said. */
  retryAt?: number;
}

export type AgentEvent =
  | { type: "text"; text: string }
  | StepEvent
  /** One model request's tokens, so they add up. `inputTokens` includes the cached ones. */
  | { type: "usage"; inputTokens: number; cachedInputTokens: number; outputTokens: number }
  /** A model request failed and the agent is trying again by itself. */
  | { type: "retry"; rateLimited: boolean; message: string }
  | PermissionEvent
  | EndEvent;

export interface Pause {
  /** The process groups of its commands. While stopped they cannot notice that their agent has gone. */
  commands: number[];
  resume(): Promise<void>;
}

/**
 * An agent at work with nobody watching: sandboxed, without secrets, and without the repository's hooks. That also
 * keeps it from loading the repository's AGENTS.md or CLAUDE.md, so what it needs from them belongs in the prompt.
 */
export interface AgentSession {
  readonly threadId: string;
  /** Leads the agent's process group. Null for an agent that runs elsewhere, or starts anew for each prompt. */
  readonly pid: number | null;
  /** The pipe on which the agent waits for answers, if it has one. Only for keeping it open, never for writing. */
  readonly input?: Writable;
  /** One turn at a time. Its last event is always its only `end`, even if the agent dies or the session closes. */
  turn(prompt: string): AsyncIterable<AgentEvent>;
  /** Adds to the running turn. False when none is running: send the text as a turn instead. */
  steer(text: string): Promise<boolean>;
  /** Ends the running turn and its commands. The session stays usable. */
  interrupt(): Promise<void>;
  /** Stops the agent and its commands where they stand. Every agent that asks for permissions has it. */
  pause?(): Promise<Pause>;
  /** Lets an agent that runs elsewhere work on after `close`, for a later session of its thread to await. */
  leave?(): void;
  /** The agent takes no further step. Resolves once it and the processes under it are gone. Safe to repeat. */
  close(): Promise<void>;
}

/**
 * Failures are `OpenMatesError`s: INVALID_INPUT, THREAD_NOT_FOUND, NO_TERMINAL, AGENT_UNAVAILABLE (missing or hung)
 * and AGENT_FAILED (it refused, died or made no sense).
 */
export interface Driver {
  version(): Promise<string>;
  verifyThread(threadId: string): Promise<Thread>;
  /** Verifies too. Neither loads nor changes the thread. */
  readStatus(threadId: string): Promise<LiveThread>;
  /** Hands over the terminal, sends no prompt, and returns the exit status. */
  resume(threadId: string): Promise<number>;
  /** Hands over the terminal on a new thread. The prompt goes on a command line, so keep it short. */
  open(options: OpenOptions): Promise<OpenResult>;
  /** Makes a real thread with one read-only turn. */
  startThread(options: NewThread): Promise<Thread>;
  run(options: RunOptions): Promise<AgentSession>;
}

/** All that a runner needs. A thread that cannot be continued is THREAD_NOT_FOUND. */
export type RunDriver = Pick<Driver, "run">;
