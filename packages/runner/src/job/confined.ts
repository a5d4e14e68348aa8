import type { CheckResult } from "@openmates/automation/types";
import type { Worktree } from "../git/worktree.ts";
import { runInSandbox } from "../runs/sandbox.ts";
import { explainHiddenPaths } from "./hidden-paths.ts";
import type { Job } from "./job.ts";

/** Runs a command in a job's worktree, and explains a failure on hidden files. */
export async function runConfined(
  job: Pick<Job, "runtime" | "signal" | "print" | "next"> & { port?: number },
  { path, repository }: Worktree,
  command: string,
  { network = false } = {},
): Promise<CheckResult> {
  const { runtime, signal, print } = job;
  const where = { folder: path, repository: repository.root, signal, onText: print, network, port: job.port };
  const { view, passed, output } = await runInSandbox(runtime, command, where);
  const hint = passed ? "" : explainHiddenPaths(job, `${command}\n${output}`, view);
  if (hint) print(`${hint}\n`);
  return { command, passed, output: hint ? `${output}\n\n${hint}` : output };
}
