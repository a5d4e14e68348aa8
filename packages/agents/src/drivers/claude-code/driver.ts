import { randomUUID } from "node:crypto";
import { withBriefFile } from "../brief-file.ts";
import { readVersion } from "../child.ts";
import type { Driver, DriverOptions } from "../driver.ts";
import { watchForThread } from "../open.ts";
import { Program, requireFolder } from "../program.ts";
import { handOver, requireArgument, requireTerminal } from "../terminal.ts";
import { parseThreadId } from "../thread.ts";
import { startThread } from "../turns.ts";
import { asPlainText, nameArguments } from "./prompt.ts";
import { closedThread, liveThread, storedThread } from "./threads.ts";

export function claudeCodeDriver(options: DriverOptions): Driver {
  const program = new Program(
    { name: "Claude Code", command: "claude", npmPackage: "@anthropic-ai/claude-code" },
    options,
  );
  const driver: Driver = {
    identity: "claude_code",
    version: () => readVersion(program),
    readStatus: (threadId) => liveThread(program, threadId),
    async verifyThread(threadId) {
      // A session that has only just begun has no transcript yet.
      const { id, title, folder } =
        (await storedThread(program, parseThreadId(threadId))) ?? (await liveThread(program, threadId));
      return { id, title, folder };
    },
    async resume(threadId) {
      const id = parseThreadId(threadId);
      requireTerminal(program.name);
      return handOver(program, ["--resume", id], (await closedThread(program, id)).folder);
    },
    async open({ folder, prompt, title, brief, onThread }) {
      requireTerminal(program.name);
      requireFolder(folder);
      requireArgument(prompt);
      const id = randomUUID();
      return withBriefFile(brief, program.env, (path) => {
        // `@` attaches a file. The space keeps a one-word prompt from being taken for a subcommand.
        const text = `${asPlainText(prompt)}${path ? `\nThe task is in @"${path}"` : ""} `;
        const exit = handOver(program, ["--session-id", id, ...nameArguments(title), "--", text], folder);
        return watchForThread(exit, async () => (await storedThread(program, id))?.id ?? null, onThread);
      });
    },
    startThread: (newThread) => startThread(driver, program.name, newThread),
    run: async (runOptions) => (await import("./session.ts")).startSession(program, runOptions),
  };
  return driver;
}
