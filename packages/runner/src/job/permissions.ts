import type { PermissionEvent } from "@openmates/agents/drivers";
import { quoted } from "@openmates/agents/tools";
import { needsGrant } from "@openmates/sdk";
import type { Worktree } from "../git/worktree.ts";
import { permissionHash } from "../runs/transitions.ts";
import { runConfined } from "./confined.ts";
import { Halt, type Job } from "./job.ts";

const LEAVES_SANDBOX = "If you approve, it runs outside the sandbox.";

/** Whether `command` is `allowed`, alone or with plain arguments that no shell could read as more. */
export function isAllowed(command: string, allowed: string): boolean {
  const typed = command.trim();
  return typed === allowed || (typed.startsWith(`${allowed} `) && /^[\w ./:=@,+-]*$/.test(typed.slice(allowed.length)));
}

async function runInstead(job: Job, worktree: Worktree, command: string, network: boolean): Promise<void> {
  job.beginStep(`Running for the agent: ${command}`);
  const options = { signal: job.signal, onText: job.print, network };
  const { passed, output } = await runConfined(command, worktree, job.site, options);
  if (!passed) job.print("[failed]\n");
  await job.conversation?.tellResult(
    `The runner ran that command for you instead, at the top of the worktree. It ${passed ? "passed" : "failed"}:\n${quoted(output)}`,
  );
}

/** Whether the agent may itself do what it asks for. */
export async function permits(
  job: Job,
  worktree: Worktree,
  { kind, title, reason }: PermissionEvent,
  whilePaused: <T>(wait: () => Promise<T>) => Promise<T>,
): Promise<boolean> {
  const { allow = [], check } = job.site.own;
  // The others stay inside the runner's sandbox, whatever they are allowed.
  const wouldLeave = kind === "command" && needsGrant(job.run.agent ?? undefined);
  const allowed = kind === "command" && allow.some((command) => isAllowed(title, command));
  if (allowed && !wouldLeave) return true;
  // Nobody sees these run, and they may run code that the agent wrote.
  if (allowed || (kind === "command" && title.trim() === check)) {
    await runInstead(job, worktree, title, allowed);
    return false;
  }
  const hash = permissionHash(job.run, kind, title);
  const asked = `The agent asks to be allowed this ${kind}:\n\n${title}`;
  const text = [asked, reason && `Its reason: ${reason}`, wouldLeave && LEAVES_SANDBOX].filter(Boolean).join("\n\n");
  const ask = async () => {
    const answer = await job.askPermission(text, hash);
    if (!answer) throw new Halt("asking");
    return answer;
  };
  return (job.takeVerdict(hash) ?? (await whilePaused(ask))) === "approve";
}
