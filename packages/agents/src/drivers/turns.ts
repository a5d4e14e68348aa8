import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { fail } from "@openmates/sdk";
import { loginFiles } from "../sandbox/credentials.ts";
import { realPaths } from "../sandbox/paths.ts";
import type { Environment } from "../system/environment.ts";
import type { AgentEvent, EndEvent, RunOptions } from "./driver.ts";
import { requireFolder } from "./program.ts";

const OUTPUT_CHARACTERS = 16_000;

/** A session's stream of events, which gives each turn exactly one `end`. */
export class Turns {
  #events: Readable | undefined;
  #over: EndEvent | undefined;

  get running(): boolean {
    return this.#events !== undefined;
  }

  begin(start: () => Promise<void>): AsyncIterable<AgentEvent> {
    if (this.#events) fail("INVALID_INPUT", "A turn is already running. Steer it, or wait for its end.");
    const events = new Readable({ objectMode: true, read() {} });
    this.#events = events;
    if (this.#over) this.emit(this.#over);
    else start().catch((error: Error) => this.abandon("failed", error.message));
    return events;
  }

  emit(event: AgentEvent): void {
    this.#events?.push(event);
    if (event.type !== "end") return;
    this.#events?.push(null);
    this.#events = undefined;
  }

  /** Ends the running turn and every later one. */
  abandon(outcome: "failed" | "interrupted", message: string): void {
    this.#over ??= { type: "end", outcome, message };
    this.emit(this.#over);
  }
}

export function outputTail(output: string): string {
  return output.slice(-OUTPUT_CHARACTERS);
}

export type PreparedRun = RunOptions & { deniedPaths: string[] };

/** Checks a run's options, and gives its paths as a sandbox sees them. */
export function prepareRun(options: RunOptions, env: Environment): PreparedRun {
  requireFolder(options.folder);
  if (options.mcpServer && !/^[\w-]+$/.test(options.mcpServer.name)) {
    fail("INVALID_INPUT", "An MCP server's name takes only letters, digits, `_` and `-`.");
  }
  const { deniedPaths = [], mcpSocket } = options;
  const denied = [...deniedPaths, ...(mcpSocket ? [dirname(mcpSocket)] : []), ...realPaths(loginFiles(env))];
  return {
    ...options,
    folder: realpathSync(options.folder),
    deniedPaths: [...new Set(denied.map((path) => (existsSync(path) ? realpathSync(path) : path)))],
  };
}

/** The run's MCP server as agents' configurations list it, with an agent's `own` settings added. */
export function mcpServersOf({ mcpServer }: RunOptions, own: object = {}): Record<string, object> {
  if (!mcpServer) return {};
  const { name, ...server } = mcpServer;
  return { [name]: { ...server, ...own } };
}
