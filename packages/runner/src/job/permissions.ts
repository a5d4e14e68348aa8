import type { PermissionEvent } from "@openmates/agents/drivers";
import { quoted } from "@openmates/agents/tools";
import { verdictOn } from "@openmates/automation/records/run";
import { hashFields, needsGrant } from "@openmates/sdk";
import type { Worktree } from "../git/worktree.ts";
import { asking } from "../runs/transitions.ts";
import { monotonicNow } from "../system/clock.ts";
import { runConfined } from "./confined.ts";
import { Halt } from "./halt.ts";
import type { Job } from "./job.ts";

/** An agent that asks for a permission is kept this long. After that it is closed, and asks again when it is resumed. */
const PERMISSION_HOLD_MS = 5 * 60_000;
const DOUBTED_MINUTES = 10;
const LEAVES_SANDBOX = "If you approve, it runs outside the sandbox.";

/** Whether `command` is `allowed`, alone or with plain arguments that no shell could read as more. */
export function isAllowed(command: string, allowed: string): boolean {
  const typed = command.trim();
  return typed === allowed || (typed.startsWith(`${allowed} `) && /^[\w ./:=@,+-]*$/.test(typed.slice(allowed.length)));
}

async function runInstead(job: Job, worktree: Worktree, command: string, network: boolean): Promise<void> {
  job.beginStep(`Running for the agent: ${command}`);
  const { passed, output } = await runConfined(job, worktree, command, { network });
  if (!passed) job.print("[failed]\n");
  await job.conversation?.tellResult(
    `The runner ran that command for you instead, at the top of the worktree. It ${passed ? "passed" : "failed"}:\n${quoted(output)}`,
  );
}

/** The agent would go on beside a command that never ends, such as a server. The runner cannot, so it sets a limit. */
async function runDoubted(job: Job, worktree: Worktree, title: string, script: string): Promise<void> {
  job.beginStep(`Running for the agent: ${title}`);
  const { runtime, print, port, next } = job;
  const late = AbortSignal.timeout(DOUBTED_MINUTES * 60_000);
  const limited = { runtime, print, port, next, signal: AbortSignal.any([job.signal, late]) };
  const { passed, output } = await runConfined(limited, worktree, script).catch((error) => {
    if (error !== late.reason) throw error;
    return { passed: false, output: `It was ended after ${DOUBTED_MINUTES} minutes.` };
  });
  job.next = limited.next;
  if (!passed) job.print("[failed]\n");
  await job.conversation?.tellResult(
    `The runner ran that command for you instead, in a sandbox that keeps only its changes to the worktree. To run one outside, give a justification. It ${passed ? "passed" : "failed"}:\n${quoted(output)}`,
  );
}

/** Asks the computer's owner. Halts the job if no answer comes while its agent can be kept waiting. */
async function askOwner(job: Job, text: string, hash: string): Promise<"approve" | "deny"> {
  job.stopwatch.stop();
  job.print(`${text}\n`);
  [job.isAsking, job.mustYield] = [true, false];
  await job.write(asking(job.runtime, "permission", text, "waiting_for_approval", hash));
  const verdict = () => verdictOn(job.run, job.run.question?.hash);
  const until = monotonicNow() + (job.runtime.only ? 0 : PERMISSION_HOLD_MS);
  while (!verdict() && !job.mustYield && !job.signal.aborted && monotonicNow() < until)
    await job.news.sleep(until - monotonicNow());
  job.signal.throwIfAborted();
  const answer = verdict();
  if (!answer) throw new Halt("asking");
  job.isAsking = false;
  const deadline = job.startClock();
  await job.write({ run: { state: "running", question: null, deadline }, task: { status: "in_progress" } });
  return answer;
}

/** Whether the agent may itself do what it asks for. */
export async function permits(
  job: Job,
  worktree: Worktree,
  { kind, title, reason, script }: PermissionEvent,
  whilePaused: <T>(wait: () => Promise<T>) => Promise<T>,
): Promise<boolean> {
  const { allow = [], check } = job.runtime.settings;
  // Other agents stay inside the runner's sandbox, whatever they are allowed.
  const wouldLeave = kind === "command" && needsGrant(job.run.agent ?? undefined);
  const allowed = kind === "command" && allow.some((command) => isAllowed(title, command));
  if (allowed && !wouldLeave) return true;
  // Nobody sees these run, and they may run code that the agent wrote.
  if (allowed || (kind === "command" && title.trim() === check)) {
    await runInstead(job, worktree, title, allowed);
    return false;
  }
  if (script) {
    await runDoubted(job, worktree, title, script);
    return false;
  }
  const hash = hashFields("run permission", job.run.id, kind, title);
  const asked = `The agent asks to be allowed this ${kind}:\n\n${title}`;
  const text = [asked, reason && `Its reason: ${reason}`, wouldLeave && LEAVES_SANDBOX].filter(Boolean).join("\n\n");
  return (job.takeVerdict(hash) ?? (await whilePaused(() => askOwner(job, text, hash)))) === "approve";
}
