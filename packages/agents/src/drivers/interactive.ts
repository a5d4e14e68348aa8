import { setTimeout as sleep } from "node:timers/promises";
import { fail } from "@openmates/sdk";
import { PrivateFolder } from "../system/private-folder.ts";
import { Child } from "./child.ts";
import type { Driver, NewThread, OpenOptions, OpenResult, Thread } from "./driver.ts";
import { type Program, requireFolder } from "./program.ts";
import { requireTerminal } from "./terminal.ts";
import { parseThreadId } from "./thread.ts";

const POLL_MS = 500;
const FIRST_TURN_MS = 120_000;
/** Linux takes 128 KiB in one argument. */
const PROMPT_BYTES = 100_000;

/** What differs between the agents whose threads a person can open. `resume` and `open` get checked arguments. */
interface ThreadAgent extends Omit<Driver, "version" | "startThread" | "open"> {
  /** @param briefFile - A private file that holds the brief, if there is one. */
  open(options: OpenOptions, briefFile?: string): Promise<OpenResult>;
}

export function interactiveDriver(program: Program, agent: ThreadAgent): Driver {
  return {
    ...agent,
    version: () => readVersion(program),
    startThread: (options) => startThread(agent, program.name, options),
    async resume(threadId) {
      const id = parseThreadId(threadId);
      requireTerminal(program.name);
      return agent.resume(id);
    },
    async open(options) {
      const { folder, prompt, brief } = options;
      requireTerminal(program.name);
      requireFolder(folder);
      if (prompt.includes("\0") || Buffer.byteLength(prompt) > PROMPT_BYTES)
        fail("INVALID_INPUT", `An opening prompt takes at most ${PROMPT_BYTES} bytes, and no NUL character.`);
      if (brief === undefined) return agent.open(options);
      const parent = program.env.TMPDIR || undefined;
      return PrivateFolder.during((scratch) => agent.open(options, scratch.write("task.md", brief)), parent);
    },
  };
}

async function readVersion(program: Program): Promise<string> {
  const version = /\d+\.\d+\.\d+\S*/.exec(await new Child(program, ["--version"]).output());
  if (!version) throw program.unexpected();
  return version[0];
}

async function startThread(driver: ThreadAgent, agentName: string, options: NewThread): Promise<Thread> {
  const session = await driver.run({ folder: options.folder, title: options.title, readOnly: true });
  const timer = setTimeout(() => void session.close(), FIRST_TURN_MS);
  let trouble = "it took too long.";
  try {
    for await (const event of session.turn(options.prompt)) {
      if (event.type === "permission") event.answer(false);
      if (event.type === "retry") trouble = event.message;
      if (event.type === "end" && event.outcome !== "completed") {
        const cause = event.outcome === "interrupted" ? trouble : event.message;
        fail("AGENT_FAILED", `${agentName} could not start a thread: ${cause}`);
      }
    }
  } finally {
    clearTimeout(timer);
    await session.close();
  }
  return driver.verifyThread(session.threadId);
}

/** Looks for the thread that an open agent starts, until it appears or the agent has exited. */
export async function watchForThread(
  exit: Promise<number>,
  find: () => Promise<string | null>,
  onThread: OpenOptions["onThread"],
): Promise<OpenResult> {
  let open = true;
  const exited = exit.finally(() => {
    open = false;
  });
  const watch = async (): Promise<string | null> => {
    let threadId: string | null = null;
    for (let last = false; !threadId && !last; ) {
      await Promise.race([exited, sleep(POLL_MS)]);
      last = !open;
      threadId = await find();
    }
    if (threadId) await onThread?.(threadId);
    return threadId;
  };
  const threadId = watch();
  // A failure waits until the terminal is ours again.
  await Promise.allSettled([exited, threadId]);
  return { exitStatus: await exited, threadId: await threadId };
}
