import { realpathSync } from "node:fs";
import * as z from "zod/mini";
import type { Driver, DriverOptions, LiveThread, OpenOptions, OpenResult, ThreadStatus } from "../driver.ts";
import { interactiveDriver, watchForThread } from "../interactive.ts";
import { Program } from "../program.ts";
import { handOver } from "../terminal.ts";
import { parseThreadId, titleFrom } from "../thread.ts";
import { AppServer, CLIENT_NAME } from "./app-server.ts";
import { connectToDaemon } from "./control-socket.ts";

const StoredThread = z.object({
  id: z.string(),
  name: z.nullish(z.string()),
  preview: z.string(),
  cwd: z.string(),
  originator: z.nullish(z.string()),
  status: z.object({ type: z.string(), activeFlags: z.optional(z.array(z.string())) }),
});
type StoredThread = z.infer<typeof StoredThread>;

function statusOf({ type, activeFlags }: StoredThread["status"]): ThreadStatus {
  if (type === "active") return activeFlags?.length ? "waiting" : "working";
  if (type === "systemError") return "failed";
  // `notLoaded` speaks for one server only: another may be in the middle of a turn.
  return type === "idle" ? "idle" : "unknown";
}

async function storedThread(program: Program, id: string): Promise<StoredThread> {
  const threadId = parseThreadId(id);
  const server = await AppServer.connect(program, (await connectToDaemon(program)) ?? undefined);
  try {
    const { thread } = await server.read("thread/read", { threadId }, z.object({ thread: StoredThread }));
    if (thread.id !== threadId) throw program.unexpected();
    return thread;
  } finally {
    await server.channel.close();
  }
}

async function readThread(program: Program, threadId: string): Promise<LiveThread> {
  const { id, name, preview, cwd, status } = await storedThread(program, threadId);
  return { id, title: titleFrom(name ?? preview), folder: cwd, status: statusOf(status) };
}

/** Codex chooses the id, so ours is the thread that appears in this folder with this prompt. */
async function open(
  program: Program,
  { folder, prompt, onThread }: OpenOptions,
  briefFile?: string,
): Promise<OpenResult> {
  const server = await AppServer.connect(program);
  try {
    const query = {
      cwd: realpathSync(folder),
      sortKey: "created_at",
      limit: 50,
      modelProviders: [],
      useStateDbOnly: true,
    };
    const newest = async (): Promise<StoredThread[]> =>
      (await server.read("thread/list", query, z.object({ data: z.array(StoredThread) }))).data;
    const earlier = new Set((await newest()).map((thread) => thread.id));
    const isOurs = ({ id, preview }: StoredThread): boolean =>
      !earlier.has(id) && titleFrom(preview) === titleFrom(prompt);
    const find = async (): Promise<string | null> => (await newest()).find(isOurs)?.id ?? null;
    const text = briefFile ? `${prompt}\nFirst read the task in ${briefFile}` : prompt;
    return await watchForThread(handOver(program, ["--", text], folder), find, onThread);
  } finally {
    await server.channel.close();
  }
}

export function codexDriver(options: DriverOptions): Driver {
  const program = new Program({ name: "Codex", command: "codex", npmPackage: "@openai/codex" }, options);
  return interactiveDriver(program, {
    readStatus: (threadId) => readThread(program, threadId),
    async verifyThread(threadId) {
      const { id, title, folder } = await readThread(program, threadId);
      return { id, title, folder };
    },
    async resume(id) {
      const { cwd: folder, originator } = await storedThread(program, id);
      // A run that was killed has left its profile on the thread.
      if (originator === CLIENT_NAME) await (await import("./confinement.ts")).dropProfile(program, id, { folder });
      return handOver(program, ["resume", id], folder);
    },
    open: (openOptions, briefFile) => open(program, openOptions, briefFile),
    run: async (runOptions) => (await import("./session.ts")).startSession(program, runOptions),
  });
}
