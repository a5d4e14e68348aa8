import { randomUUID } from "node:crypto";
import type { Driver, DriverOptions } from "../driver.ts";
import { interactiveDriver, watchForThread } from "../interactive.ts";
import { Program } from "../program.ts";
import { handOver } from "../terminal.ts";
import { parseThreadId } from "../thread.ts";
import { asPlainText, nameArguments } from "./prompt.ts";
import { closedThread, liveThread, storedThread } from "./threads.ts";

export function claudeCodeDriver(options: DriverOptions): Driver {
  const program = new Program(
    { name: "Claude Code", command: "claude", npmPackage: "@anthropic-ai/claude-code" },
    options,
  );
  return interactiveDriver(program, {
    readStatus: (threadId) => liveThread(program, threadId),
    async verifyThread(threadId) {
      // A session that has only just begun has no transcript yet.
      const { id, title, folder } =
        (await storedThread(program, parseThreadId(threadId))) ?? (await liveThread(program, threadId));
      return { id, title, folder };
    },
    resume: async (id) => handOver(program, ["--resume", id], (await closedThread(program, id)).folder),
    open({ folder, prompt, title, onThread }, briefFile) {
      const id = randomUUID();
      // `@` attaches a file. The space keeps a one-word prompt from being taken for a subcommand.
      const text = `${asPlainText(prompt)}${briefFile ? `\nThe task is in @"${briefFile}"` : ""} `;
      const exit = handOver(program, ["--session-id", id, ...nameArguments(title), "--", text], folder);
      return watchForThread(exit, async () => (await storedThread(program, id))?.id ?? null, onThread);
    },
    run: async (runOptions) => (await import("./session.ts")).startSession(program, runOptions),
  });
}
