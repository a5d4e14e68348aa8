import {
  type CallOptions,
  callOperation,
  type ErrorData,
  type NextStep,
  type Notice,
  type Operations,
  openSession,
  type Progress,
  type Session,
  withSandboxAdvice,
} from "@openmates/host";
import { Output } from "../terminal/output.ts";
import { block, line, terminalJson } from "../terminal/text.ts";
import { Adviser } from "./advice.ts";
import type { OutputOf, Values } from "./command.ts";
import { operationNamed } from "./operation-table.ts";

/** The exit status after Ctrl-C. */
export const INTERRUPTED = 130;

const NOTICE_DELAY_MS = 1000;
const PROGRESS_MS = { terminal: 100, pipe: 2000 };

/** The person left a prompt. That ends the command, since an empty answer may mean "erase" or "deny". */
export class Unanswered extends Error {}

/** One run of the program: its output, and its session once a command needs one. */
export class Cli {
  readonly out = new Output(1);
  readonly err = new Output(2);
  readonly adviser = new Adviser();
  json = false;
  /** The project that the last call used. */
  projectName: string | undefined;
  /** The same, or else the one that was typed for a call that opened none. */
  #adviceProject: string | undefined;
  #session: Promise<Session> | undefined;
  /** With `--json` they wait a moment, so that a failure leaves one JSON value on stderr. */
  #notices: Notice[] = [];
  /** Notices that wait to learn whether their step must name its project. */
  #wording: Promise<void> | undefined;
  #progressAt = process.uptime() * 1000;
  #progressShown = false;

  /** Whether there is a person to ask. */
  get interactive(): boolean {
    return !this.json && this.err.isTerminal && process.stdin.isTTY === true;
  }

  session(): Promise<Session> {
    this.#session ??= openSession({
      onNotice: (notice) => this.notify(notice),
      onProgress: (progress) => this.#showProgress(progress),
    });
    return this.#session;
  }

  async call<Name extends keyof Operations>(
    name: Name,
    values: Values,
    options: CallOptions = {},
  ): Promise<OutputOf<Name>> {
    this.#adviceProject = (values.project as string | undefined) ?? this.#adviceProject;
    const output = await callOperation(await this.session(), operationNamed(name), values, {
      onProject: (project) => {
        this.projectName = project.name;
        this.#adviceProject = project.name;
        if (values.project === undefined) this.adviser.usualProject = project;
      },
      ...options,
    });
    await this.#wording;
    return output as OutputOf<Name>;
  }

  /** Tells the adviser which project a bare command would use. Returns how many projects there are. */
  async readProjects(): Promise<number> {
    const session = await this.session();
    const catalog = await session.catalog();
    try {
      this.adviser.usualProject = session.selectProject(catalog);
    } catch {
      // OPENMATES_PROJECT names no project, so advice names every one.
    }
    return catalog.projects.length;
  }

  /** A command to type, safe to print. Unless `input` says otherwise, it is about the project of the last call. */
  command(operation: string, input?: NextStep["input"]): string {
    return line(this.adviser.command(operation, { project: this.#adviceProject, ...input }));
  }

  /** A result's next step as a sentence, safe to print. */
  step(next: NextStep): string {
    const input = next.operation ? { project: this.#adviceProject, ...next.input } : next.input;
    return line(this.adviser.step({ ...next, input }));
  }

  /** A message in a result, and the next step if it has one, safe to print. */
  explain({ message, next }: { message: string | null; next?: NextStep | null }): string {
    return [message && line(message), next && this.step(next)].filter(Boolean).join(" ");
  }

  /** Aborted by Ctrl-C or SIGTERM, which from this call on no longer end the program by themselves. */
  interruption(): AbortSignal {
    const controller = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
    return controller.signal;
  }

  /** Asks on stderr. Call it only when `interactive`. Ctrl-C and Ctrl-D throw `Unanswered`. */
  async ask(question: string, { hidden = false } = {}): Promise<string> {
    const { createInterface } = await import("node:readline/promises");
    const prompt = `${question} `;
    // With no output, the terminal is raw and nothing is echoed.
    const output = hidden ? undefined : process.stderr;
    const reader = createInterface({ input: process.stdin, output, prompt, terminal: true, historySize: 0 });
    if (hidden) this.err.write(prompt);
    else reader.prompt();
    const { value, done } = await reader[Symbol.asyncIterator]().next();
    reader.close();
    if (hidden || done) this.err.write("\n");
    if (done) throw new Unanswered();
    return value;
  }

  askSecret(prompt: string): Promise<string> {
    return this.ask(`${prompt}:`, { hidden: true });
  }

  async confirm(question: string): Promise<boolean> {
    return this.interactive && /^y/i.test((await this.ask(`${question} [y/N]`)).trim());
  }

  print(text: string): void {
    this.#clearProgress();
    if (text) this.out.write(`${text}\n`);
  }

  /** One JSON value on a line of its own. */
  printJson(value: unknown): void {
    this.print(this.out.isTerminal ? terminalJson(JSON.stringify(value, null, 2)) : JSON.stringify(value));
  }

  notify(notice: Notice): void {
    if (notice.next?.input?.project === undefined) this.#showNotice(notice);
    else this.#wording = Promise.allSettled([this.#wording, this.readProjects()]).then(() => this.#showNotice(notice));
  }

  #showNotice(given: Notice): void {
    const notice = { ...given, message: this.adviser.message(given) };
    this.#clearProgress();
    if (!this.json)
      this.err.write(`${this.err.paint(notice.kind === "info" ? "dim" : "yellow", block(notice.message))}\n`);
    else if (this.#notices.push(notice) === 1) setTimeout(() => this.#flushNotices(), NOTICE_DELAY_MS).unref();
  }

  /** Prints an error with its advice, worded for a terminal. */
  async printError({ code, message: cause, field, next }: ErrorData): Promise<void> {
    // The failure may be that the catalog cannot be read.
    await Promise.allSettled([this.#wording, next?.input?.project && this.readProjects()]);
    const message = withSandboxAdvice(code, this.adviser.message({ message: cause, field, next }), process.env);
    const error = { code, message, field, next };
    this.#clearProgress();
    const notices = this.#notices.splice(0);
    const json = JSON.stringify({ error, notices: notices.length > 0 ? notices : undefined });
    this.err.write(`${this.json ? terminalJson(json) : this.err.paint("red", block(message))}\n`);
  }

  async close(): Promise<void> {
    await this.#wording;
    this.#clearProgress();
    this.#flushNotices();
    await (await this.#session?.catch(() => undefined))?.close();
  }

  #flushNotices(): void {
    for (const notice of this.#notices.splice(0)) this.err.write(`${terminalJson(JSON.stringify({ notice }))}\n`);
  }

  #showProgress({ label, done, total }: Progress): void {
    const { isTerminal } = this.err;
    if (
      (this.json && !isTerminal) ||
      process.uptime() * 1000 - this.#progressAt < PROGRESS_MS[isTerminal ? "terminal" : "pipe"]
    )
      return;
    this.#progressAt = process.uptime() * 1000;
    const text = `${line(label)}: ${total > 0 ? `${Math.floor((100 * done) / total)}%` : done}`;
    this.#progressShown = isTerminal;
    this.err.write(isTerminal ? `\r\x1b[K${text.slice(0, this.err.width - 1)}` : `${text}\n`);
  }

  #clearProgress(): void {
    if (this.#progressShown) this.err.write("\r\x1b[K");
    this.#progressShown = false;
  }
}
