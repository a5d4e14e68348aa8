import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { freePort } from "@openmates/agents/sandbox";
import type { LocalWork, RunWork } from "@openmates/automation/computer/local-runner";
import { runUnderReview } from "@openmates/automation/review/record";
import type { Preview } from "@openmates/automation/types";
import { type Context, fail, type Project, pause, type Session, suggest } from "@openmates/sdk";
import { type RunnerConfig, readConfig, repositoryOf } from "../config/config.ts";
import { repairSubmodules, submodulePaths } from "../git/submodules.ts";
import { Worktree } from "../git/worktree.ts";
import { runInSandbox } from "../runs/sandbox.ts";
import { movedTip } from "./moved-branch.ts";

const START_SECONDS = 120;
const ANSWER_MS = 30_000;
const LOOK_MS = 100;
const OUTPUT_CHARACTERS = 4000;

/** Some servers, such as esbuild's, stop when their input ends. So it is a pipe that never does. */
const PRELUDE = 'export PORT="$OPENMATES_PORT"; mkfifo "$TMPDIR/input" && exec 0<>"$TMPDIR/input"';

/** Whether a web server is there. The port itself is open from the start, since it is forwarded into the sandbox. */
function answers(url: string, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    const asked = request(url, { method: "HEAD", agent: false, signal, timeout: ANSWER_MS }, (response) => {
      response.destroy();
      resolve(true);
    });
    asked.on("timeout", () => asked.destroy());
    asked.on("error", () => resolve(false)).end();
  });
}

/** The preview command at work in a run's worktree. It belongs to one session, and ends with it at the latest. */
class PreviewServer {
  readonly listeners = new Set<(text: string) => void>();
  /** Resolves once the server answers, or has ended without that. */
  readonly started: Promise<unknown>;
  readonly ended: Promise<void>;
  readonly #stopping = new AbortController();
  #url: string | null = null;
  #output = "";
  #failed = false;

  constructor(config: RunnerConfig, run: RunWork, worktree: Worktree, command: string) {
    const { project, limits } = config;
    let onAnswer = (): void => {};
    const answered = new Promise<void>((resolve) => {
      onAnswer = resolve;
    });
    const timer = setTimeout(
      () => this.stop(`It reached this computer's time limit of ${limits.minutes} min.`),
      Math.min(limits.minutes * 60_000, 2 ** 31 - 1),
    );
    const forget = project.session.beforeClose(() => this.stop("It was stopped."));
    const steps = [this.#serve(config, worktree, command, onAnswer), this.#watchReview(project, run)];
    const caught = steps.map((step) => step.catch((error: Error) => this.#fail(error.message)));
    this.ended = Promise.all(caught).then(() => {
      clearTimeout(timer);
      forget();
    });
    this.started = Promise.race([answered, this.ended]);
  }

  get isOver(): boolean {
    return this.#stopping.signal.aborted;
  }

  get state(): Preview {
    const { isOver } = this;
    const ended = isOver ? (this.#stopping.signal.reason as string) : null;
    return { url: isOver ? null : this.#url, ended, failed: this.#failed, output: this.#output };
  }

  stop(reason: string): Promise<void> {
    this.#stopping.abort(reason);
    return this.ended;
  }

  #fail(reason: string): void {
    this.#failed ||= !this.isOver;
    this.#stopping.abort(reason);
  }

  async #serve(config: RunnerConfig, worktree: Worktree, command: string, onAnswer: () => void): Promise<void> {
    const { signal } = this.#stopping;
    const onText = (text: string): void => {
      this.#output = (this.#output + text).slice(-OUTPUT_CHARACTERS);
      for (const listener of this.listeners) listener(text);
    };
    // The reviewer may run git there meanwhile, which would obey a `.git` that was planted in a submodule.
    const frozen = (await submodulePaths(worktree)).map((path) => join(worktree.path, path));
    const { port, release } = await freePort(config.settings.reach);
    const where = { folder: worktree.path, repository: worktree.repository.root, port, expose: true, signal, onText };
    const serving = runInSandbox(config, `${PRELUDE}\n${command}`, { ...where, frozen }).finally(release);
    void this.#awaitAnswer(port).then((isUp) => isUp && onAnswer());
    try {
      await serving;
    } finally {
      await repairSubmodules(worktree);
    }
    this.#fail(this.#url ? "The preview command ended." : "The preview command ended before it served anything.");
  }

  async #awaitAnswer(port: number): Promise<boolean> {
    const url = `http://127.0.0.1:${port}/`;
    const silence = `Nothing answered within ${START_SECONDS} s. The preview command must listen on the port in $PORT.`;
    const timer = setTimeout(() => this.#fail(silence), START_SECONDS * 1000);
    const { signal } = this.#stopping;
    while (!signal.aborted && !(await answers(url, signal))) await pause(LOOK_MS, signal);
    clearTimeout(timer);
    this.#url = signal.aborted ? null : url;
    return !signal.aborted;
  }

  /** After a verdict the worktree is the agent's again, or is removed. */
  async #watchReview(project: Project, { task: id, commit }: RunWork): Promise<void> {
    for await (const _ of project.watch({ signal: this.#stopping.signal })) {
      const reason = await project.readLocal(async (view) => {
        const task = await view.task(id);
        const run = task && task.card.merge !== "pending" && (await runUnderReview(view, task));
        return !run ? "The review is over." : run.commit !== commit && "The work has changed.";
      });
      if (reason) this.#stopping.abort(reason);
    }
  }
}

const servers = new WeakMap<Session, Map<string, PreviewServer>>();

function serversOf(session: Session): Map<string, PreviewServer> {
  if (!servers.has(session)) servers.set(session, new Map());
  return servers.get(session) as Map<string, PreviewServer>;
}

/** Passes on what the server prints, until `done` or until the caller gives up. */
async function listen(server: PreviewServer, { onText, signal }: Context, done: Promise<unknown>): Promise<void> {
  const listener = (text: string): void => onText?.(text);
  server.listeners.add(listener);
  if (!signal?.aborted) await Promise.race([done, ...(signal ? [once(signal, "abort")] : [])]);
  server.listeners.delete(listener);
}

/** Returns once the server answers. A second call finds the same server. */
export async function startPreview(context: Context, run: RunWork): Promise<Preview> {
  const config = await readConfig(await context.project());
  const command = config.settings.preview;
  if (!command)
    fail("NOT_CONFIGURED", "No preview command is set.", suggest("Set one", "runner.configure", { preview: null }));
  const worktree = new Worktree(repositoryOf(config, run), run.work?.name as string);
  if (!worktree.exists) fail("NOT_FOUND", `The worktree ${worktree.path} is gone.`);
  const known = serversOf(context.session).get(run.task);
  const server = known && !known.isOver ? known : new PreviewServer(config, run, worktree, command);
  serversOf(context.session).set(run.task, server);
  await listen(server, context, server.started);
  if (context.signal?.aborted && server !== known) await server.stop("It was stopped.");
  const { state } = server;
  return state.failed ? fail("INVALID_STATE", `${state.ended}\n\n${state.output}`.trim()) : state;
}

/** Returns when the task's preview has ended, or when the caller gives up. */
export async function awaitPreview(context: Context, task: string, { stop = false }): Promise<Preview> {
  const server = serversOf(context.session).get(task);
  if (!server) fail("NOT_FOUND", "This program has started no preview of it. One ends where it was started.");
  await listen(server, context, stop ? server.stop("It was stopped.") : server.ended);
  return server.state;
}

export async function inspectWork(project: Project, run: RunWork): Promise<LocalWork> {
  const config = await readConfig(project);
  const url = serversOf(project.session).get(run.task)?.state.url ?? null;
  // A review can be read, and a merge says why it fails, even if the repository has gone.
  const moved = await (async () => movedTip(repositoryOf(config, run), run))().catch(() => undefined);
  return { branchMoved: !!moved, preview: config.settings.preview ? { url } : null };
}
