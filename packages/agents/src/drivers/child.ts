import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { type OpenMatesError, Queue } from "@openmates/sdk";
import type { Environment } from "../system/environment.ts";
import { ProcessTree, printedBy } from "../system/process-tree.ts";
import type { Pause } from "./driver.ts";
import type { Program } from "./program.ts";
import { startProgram } from "./start-program.ts";

const GRACE_MS = 1000;
const STDERR_CHARACTERS = 1000;

/** Carries JSON messages to and from an agent. */
export interface Channel {
  /** `onEnd` gets the reason that no more will come, which includes an error thrown by `onMessage`. */
  listen(onMessage: (message: unknown) => void, onEnd: (reason: Error) => void): void;
  send(message: object): void;
  close(): Promise<void>;
}

/** An agent's program on pipes, in a process group of its own. */
export class Child implements Channel {
  readonly pid: number | null;
  readonly input: Writable;
  readonly #program: Program;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #ended: Promise<OpenMatesError>;
  readonly #tree: ProcessTree | undefined;
  readonly #signals = new Queue();
  #closing: Promise<void> | undefined;

  constructor(program: Program, args: string[], options: { cwd?: string; env?: Environment; command?: string } = {}) {
    const child = startProgram(options.command ?? program.command, args, {
      cwd: options.cwd,
      env: { ...program.env, ...options.env },
      // On Windows that would open a console.
      detached: process.platform !== "win32",
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    this.#program = program;
    this.#process = child;
    this.pid = child.pid ?? null;
    this.input = child.stdin;
    this.#tree = child.pid ? new ProcessTree(child.pid) : undefined;
    child.on("exit", () => this.#tree?.noteExit());

    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      stderr = (stderr + chunk).slice(-STDERR_CHARACTERS);
    });
    // A broken pipe means that it exited, which says more.
    child.stdin.on("error", () => {});
    this.#ended = new Promise((resolve) => {
      const exited = (): void => {
        const said = stripVTControlCharacters(stderr).trim();
        resolve(program.failed(`it exited (${child.signalCode ?? `status ${child.exitCode}`}). ${said}`.trim()));
      };
      child.on("error", (error) => resolve(program.cannotStart(error)));
      child.on("close", exited);
      // What it left behind may hold the pipes open for ever.
      child.on("exit", () => setTimeout(exited, GRACE_MS).unref());
    });
  }

  listen(onMessage: (message: unknown) => void, onEnd: (reason: Error) => void): void {
    createInterface({ input: this.#process.stdout }).on("line", (line) => {
      try {
        if (line.trim()) onMessage(this.#program.parseJson(line));
      } catch (error) {
        onEnd(error as Error);
      }
    });
    void this.#ended.then(onEnd);
  }

  send(message: object): void {
    this.#process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** All that a short command prints. */
  async output(): Promise<string> {
    try {
      const printed = text(this.#process.stdout).catch(() => "");
      const [stdout, ending] = await this.#program.inTime(Promise.all([printed, this.#ended]));
      if (this.#process.exitCode !== 0) throw ending;
      return stdout;
    } finally {
      await this.close();
    }
  }

  /** For a program that reads all its input and prints plain text. Throws unless it exits with status 0. */
  async filter(input: string, onText: (text: string) => void): Promise<void> {
    this.#process.stdout.setEncoding("utf8").on("data", onText);
    this.#process.stdin.end(input);
    const ending = await this.#ended;
    if (this.#process.exitCode !== 0) throw ending;
  }

  /** Stops the program and all its commands. */
  async pause(): Promise<Pause> {
    const unlessClosing = async <T>(act: (tree: ProcessTree) => Promise<T>): Promise<T | undefined> => {
      const tree = this.#tree;
      return tree && !this.#closing ? this.#signals.run(() => act(tree)) : undefined;
    };
    const members = (await unlessClosing((tree) => tree.suspend())) ?? [];
    return {
      commands: [...new Set(members.map(({ group }) => group))].filter((group) => group !== this.pid),
      resume: () => unlessClosing((tree) => tree.resume()),
    };
  }

  /**
   * @param atWork - An agent at work takes the end of its input for a refusal of what it has asked, and works on with
   * nobody listening. So it is told by a signal instead.
   */
  close(atWork = false): Promise<void> {
    this.#closing ??= this.#signals.run(() => this.#stop(atWork));
    return this.#closing;
  }

  async #stop(atWork: boolean): Promise<void> {
    const tree = this.#tree;
    if (!tree) return;
    if (atWork) await tree.cutShort();
    else {
      await tree.survey();
      // The end of its input lets an agent save its thread before any signal.
      this.#process.stdin.end();
    }
    const exitOrGrace = (): Promise<unknown> => Promise.race([this.#ended, sleep(GRACE_MS, undefined, { ref: false })]);
    await exitOrGrace();
    if (process.platform !== "win32") await tree.end(GRACE_MS);
    else if (this.#process.exitCode === null) await printedBy("taskkill", ["/pid", `${this.pid}`, "/t", "/f"], {});
    await exitOrGrace();
    this.#process.stdin.destroy();
    this.#process.stdout.destroy();
    this.#process.stderr.destroy();
  }
}
