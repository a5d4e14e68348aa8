import { createReadStream, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as z from "zod/mini";
import { claudeHome } from "../../system/environment.ts";
import { isZombie } from "../../system/process-table.ts";
import { Child } from "../child.ts";
import type { LiveThread, Thread, ThreadStatus } from "../driver.ts";
import type { Program } from "../program.ts";
import { parseThreadId, threadNotFound, titleFrom } from "../thread.ts";

const Line = z.object({
  type: z.string(),
  cwd: z.optional(z.string()),
  isMeta: z.optional(z.boolean()),
  customTitle: z.optional(z.string()),
  aiTitle: z.optional(z.string()),
  message: z.optional(
    z.object({ content: z.union([z.string(), z.array(z.object({ text: z.optional(z.string()) }))]) }),
  ),
});

const OpenSessions = z.array(
  z.object({
    pid: z.nullish(z.number()),
    sessionId: z.optional(z.string()),
    cwd: z.string(),
    status: z.optional(z.string()),
  }),
);

const STATUSES: Record<string, ThreadStatus> = { idle: "idle", busy: "working", waiting: "waiting" };

function parseLine(text: string): z.infer<typeof Line> | undefined {
  try {
    return Line.safeParse(JSON.parse(text)).data;
  } catch {
    // The last line may be half written.
    return undefined;
  }
}

/** Claude Code has no command that looks up an ended session, so this reads its transcript. */
export async function storedThread(program: Program, id: string): Promise<Thread | null> {
  const projects = join(claudeHome(program.env), "projects");
  const folders = existsSync(projects) ? readdirSync(projects) : [];
  const path = folders.map((folder) => join(projects, folder, `${id}.jsonl`)).find((file) => existsSync(file));
  if (!path) return null;

  let folder: string | undefined;
  let prompt: string | undefined;
  let customTitle: string | undefined;
  let aiTitle: string | undefined;
  for await (const text of createInterface({ input: createReadStream(path) })) {
    const line = folder && prompt && !text.includes('-title"') ? undefined : parseLine(text);
    if (!line) continue;
    folder ??= line.cwd;
    customTitle = line.customTitle ?? customTitle;
    aiTitle = line.aiTitle ?? aiTitle;
    const content = line.type === "user" && !line.isMeta ? line.message?.content : undefined;
    prompt ??= typeof content === "string" ? content : content?.find((block) => block.text)?.text;
  }
  return folder ? { id, title: titleFrom(customTitle ?? aiTitle ?? prompt), folder } : null;
}

export async function liveThread(program: Program, threadId: string): Promise<LiveThread> {
  const id = parseThreadId(threadId);
  const [stored, listing] = await Promise.all([
    storedThread(program, id),
    new Child(program, ["agents", "--json"]).output(),
  ]);
  const open = program.parse(OpenSessions, program.parseJson(listing)).find((session) => session.sessionId === id);
  // It goes on listing a session that was killed, for as long as that process has an id.
  if (open && !(open.pid && (await isZombie(open.pid))))
    return { id, title: null, folder: open.cwd, ...stored, status: STATUSES[open.status ?? ""] ?? "unknown" };
  if (!stored) throw threadNotFound(program.name, id);
  return { ...stored, status: "closed" };
}

/** Claude Code would let a second process write to the same transcript. */
export async function closedThread(program: Program, threadId: string): Promise<Thread> {
  const { status, ...thread } = await liveThread(program, threadId);
  if (status !== "closed") throw program.failed(`thread ${thread.id} is already open. Close it there first.`);
  return thread;
}
