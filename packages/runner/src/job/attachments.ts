import { mkdirSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { homeOf, PrivateFolder } from "@openmates/agents/system";
import { quoted } from "@openmates/agents/tools";
import type { Piece } from "@openmates/automation/consent/pieces";
import { type AttachedFile, downloadBlob, nameOf } from "@openmates/sdk";
import { guardFolder } from "../system/watchdog.ts";
import type { Job } from "./job.ts";

const MOST_MEGABYTES = 200;
const MOST_FILES = 100;
const NAME_CHARACTERS = 50;

/** Any member chooses a name. Its end is kept, since tools go by the extension. */
const safeName = (name: string): string =>
  [...name.replace(/[^\p{L}\p{N}._-]/gu, "_")].slice(-NAME_CHARACTERS).join("");

/** Copies of the files on the comments that an agent has been given. They lie outside its worktree, while it runs. */
export class Attachments {
  readonly folder: PrivateFolder;
  readonly #job: Job;
  readonly #seen = new Set<string>();
  #dismissGuard: (() => void) | undefined;
  #count = 0;
  #bytes = 0;

  constructor(job: Job) {
    this.#job = job;
    // Other runs can read the temporary folders, and see nothing of the home folder.
    const parent = join(homeOf(job.runtime.computer.env), ".cache", "openmates");
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    this.folder = new PrivateFolder(parent);
  }

  /**
   * Saves those that are new, and returns a section of a prompt that says where they are.
   * @param background - Other tasks' text that the agent is about to be given.
   */
  async fetchNew(background: Piece[] = []): Promise<string[]> {
    const { runtime, run } = this.#job;
    const comments = (await this.#job.allowed(background)).filter(
      ({ hash, files }) => files?.length && !this.#seen.has(hash),
    );
    const lines: string[] = [];
    // The run's own come first, and the newest of them, in case there is no room for all.
    const isOwn = ({ task }: Piece): number => Number(task.id === run.task);
    for (const { hash, task, files = [] } of comments.reverse().sort((a, b) => isOwn(b) - isOwn(a))) {
      const taskName = await runtime.project.readLocal(async (view) => nameOf(view, task));
      for (const file of files)
        lines.push(`${JSON.stringify(file.attachment.name)}, on ${taskName}: ${await this.#save(file)}`);
      this.#seen.add(hash);
    }
    return lines.length > 0
      ? [`Attached files. Copy one into the worktree if it belongs there:\n${quoted(lines.join("\n"))}`]
      : [];
  }

  remove(): void {
    this.folder.remove();
    this.#dismissGuard?.();
  }

  /** Returns the file's path, or why it has none. */
  async #save({ attachment, owner, blob, secret }: AttachedFile): Promise<string> {
    const { runtime, run, signal, print } = this.#job;
    const leftOut = (why: string): string => {
      print(`The agent is not given ${attachment.name}: ${why}\n`);
      return `left out: ${why}`;
    };
    if (run.agent === "cursor_cloud") return leftOut("it works on another computer.");
    if (this.#count === MOST_FILES || this.#bytes + attachment.size > MOST_MEGABYTES * 1e6)
      return leftOut(`a run gets at most ${MOST_FILES} files and ${MOST_MEGABYTES} MB.`);
    const path = join(this.folder.path, `${++this.#count}-${safeName(attachment.name)}`);
    this.#bytes += attachment.size;
    this.#dismissGuard ??= guardFolder(this.folder.path);
    try {
      await writeFile(path, downloadBlob(runtime.project, owner, blob, secret), { flag: "wx", mode: 0o400, signal });
      return path;
    } catch (error) {
      await rm(path, { force: true });
      signal.throwIfAborted();
      return leftOut(`it could not be downloaded. ${(error as Error).message}`);
    }
  }
}
