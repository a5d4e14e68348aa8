import { randomUUID } from "node:crypto";
import { AI_NAMES, fail } from "@openmates/sdk";
import { withOwnSecrets } from "../../system/environment.ts";
import { PrivateFolder } from "../../system/private-folder.ts";
import type { Child } from "../child.ts";
import type { DriverOptions, EndEvent, RunDriver } from "../driver.ts";
import { ExchangeSession } from "../exchanges.ts";
import { type OwnProgram, pathsOf } from "../own-program.ts";
import { Program } from "../program.ts";
import { type AgentPaths, startSandboxed } from "../sandboxed.ts";
import { threadNotFound } from "../thread.ts";
import { mcpServersOf, outputTail, type PreparedRun, prepareRun } from "../turns.ts";

const PLACEHOLDER = /\{(prompt_file|mcp_config|model|effort)\}/g;

/** Starts the program anew for each prompt, and so tells it the conversation each time. */
class CommandSession extends ExchangeSession {
  readonly threadId = randomUUID();
  readonly pid = null;
  readonly #program: Program;
  readonly #args: string[];
  readonly #options: PreparedRun;
  readonly #paths: AgentPaths | null;
  readonly #conversation: string[] = [];
  #child: Child | undefined;
  #ended: Promise<unknown> = Promise.resolve();

  constructor(program: Program, args: string[], options: PreparedRun, paths: AgentPaths | null) {
    super();
    this.#paths = paths;
    this.#program = program;
    this.#args = args;
    this.#options = options;
  }

  protected exchange(prompt: string, interrupted: AbortSignal): Promise<EndEvent> {
    const ending = PrivateFolder.during((scratch) => this.#runOnce(prompt, scratch, interrupted));
    this.#ended = ending.catch(() => {});
    return ending;
  }

  protected async release(): Promise<void> {
    await this.#child?.close();
    await this.#ended;
  }

  async #runOnce(prompt: string, scratch: PrivateFolder, interrupted: AbortSignal): Promise<EndEvent> {
    this.#conversation.push(prompt);
    const whole = this.#conversation.join("\n\n");
    const inFile = this.#args.some((arg) => arg.includes("{prompt_file}"));
    const args = this.#fill(whole, scratch);
    const child = startSandboxed(this.#program, this.#options, { args, paths: this.#paths, scratch });
    this.#child = child;
    const gone = this.#options.onSpawn?.(child.pid);
    const stop = (): void => void child.close();
    interrupted.addEventListener("abort", stop);
    let message = "";
    try {
      await child.filter(inFile ? "" : whole, (text) => {
        message = outputTail(message + text);
        this.turns.emit({ type: "text", text });
      });
    } finally {
      interrupted.removeEventListener("abort", stop);
      await child.close();
      gone?.();
    }
    this.#conversation.push(`You answered:\n${message.trim()}\n\nThen came this message:`);
    return { type: "end", outcome: "completed", message: message.trim() };
  }

  /** An argument that names a model or an effort is left out of a run that has none. */
  #fill(prompt: string, scratch: PrivateFolder): string[] {
    const { model, effort } = this.#options;
    const values: Record<string, () => string> = {
      prompt_file: () => scratch.write("prompt.md", prompt),
      mcp_config: () => scratch.write("mcp.json", JSON.stringify({ mcpServers: mcpServersOf(this.#options) })),
      model: () => model ?? "",
      effort: () => effort ?? "",
    };
    return this.#args
      .filter((arg) => (model || !arg.includes("{model}")) && (effort || !arg.includes("{effort}")))
      .map((arg) => arg.replace(PLACEHOLDER, (_, name: string) => values[name]?.() ?? ""));
  }
}

export function commandDriver(own: OwnProgram, options: DriverOptions): RunDriver {
  const [command = "", ...args] = own.command;
  const env = withOwnSecrets(options.env, (name) => own.env.includes(name));
  const program = new Program({ name: AI_NAMES.command, command }, { ...options, env });
  return {
    async run(runOptions) {
      if (runOptions.threadId !== undefined) throw threadNotFound(program.name, runOptions.threadId);
      if (runOptions.readOnly) fail("AGENT_UNAVAILABLE", "A custom command cannot be kept from changing files.");
      return new CommandSession(program, args, prepareRun(runOptions, env), pathsOf(own));
    },
  };
}
