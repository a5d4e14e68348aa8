import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hashFields } from "@openmates/sdk";
import { fetchLfsFiles } from "./filters.ts";
import { ifThere, textOf } from "./layout.ts";
import { resetSubmodules, updateSubmodules } from "./submodules.ts";
import { move, trash } from "./trash.ts";
import { Worktree } from "./worktree.ts";

/** In its git folder, the hash of the settings under which its files were written. */
const SETTINGS_FILE = "openmates-settings";

/**
 * A worktree that holds one commit after another, and nothing else. Between uses it is stored in the git folder, where
 * neither git nor the user's tools find it, so that the next use writes only the files that differ.
 */
export class ScratchWorktree extends Worktree {
  /**
   * Makes it hold exactly `commit`, which must be approved, with its submodules.
   * @param base - The base's tip. No Git LFS file is fetched that it does not name.
   * @param setUp - The command that will run in it, and may change its index.
   * @returns A sentence on each submodule that could not be checked out.
   */
  async checkOut(commit: string, base: string, setUp = ""): Promise<string[]> {
    const { repository } = this;
    const settings = hashFields("checkout settings", setUp, ...(await this.#settings(base)));
    const attempt = async (): Promise<string[]> => {
      await repository.inTurn(() => this.add(base));
      writeFileSync(this.gitFile(SETTINGS_FILE), settings);
      await fetchLfsFiles(repository, base);
      await this.resetTo(commit);
      return updateSubmodules(this, base, { discards: true, approved: commit });
    };
    if (!existsSync(this.path)) this.#takeOut();
    if (ifThere(() => textOf(this.gitFile(SETTINGS_FILE))) !== settings) await this.discard();
    // A crash may have left it half made.
    return attempt().catch(() => this.discard().then(attempt));
  }

  /** Git holds a lock on a worktree that it has not finished making. */
  override discard(): Promise<void> {
    return super.discard({ evenLocked: true });
  }

  /** Stores it in the place of any other, or discards it if that cannot be done. */
  async store(): Promise<void> {
    if (!existsSync(this.path)) return;
    if (!(await this.#moveToStore().catch(() => false))) await this.discard();
  }

  async #moveToStore(): Promise<boolean> {
    const [store, gitDir, head] = [this.#store, this.location().GIT_DIR, await this.git(["rev-parse", "HEAD"])];
    // Every run can read the git folder, so nothing that set-up wrote may go there.
    await this.resetTo(head);
    await resetSubmodules(this);
    const others = (ifThere(() => readdirSync(dirname(store))) ?? []).map((name) => join(dirname(store), name));
    if (others.length > 0) await trash(this.repository, others);
    mkdirSync(join(store, "git"), { recursive: true });
    return move(this.path, join(store, "files")) && move(gitDir, join(store, "git", basename(gitDir)));
  }

  /** Its record goes first, since git can forget a record that has no folder, and not the other way round. */
  #takeOut(): void {
    const [store, records] = [this.#store, join(this.repository.common, "worktrees")];
    const [name] = ifThere(() => readdirSync(join(store, "git"))) ?? [];
    if (!name || textOf(join(store, "git", name, "gitdir")) !== join(this.path, ".git")) return;
    this.makeFolder();
    mkdirSync(records, { recursive: true });
    if (move(join(store, "git", name), join(records, name)) && move(join(store, "files"), this.path))
      rmSync(store, { recursive: true, force: true });
  }

  get #store(): string {
    return join(this.repository.common, "openmates", "checkout", this.name);
  }

  /** What decides which files git writes, and how. It rewrites no file when that changes. */
  async #settings(base: string): Promise<string[]> {
    const { repository } = this;
    const [config = "", attributes = ""] = await Promise.all([
      repository.ask(["config", "--get-regexp", "^(core|filter|lfs|submodule)\\."]),
      repository.ask(["grep", "-e", "", base, "--", ":(top,glob)**/.gitattributes"]),
    ]);
    return [
      config,
      attributes.replaceAll(base, ""),
      textOf(join(repository.common, "info", "attributes")) ?? "",
      (config.includes("core.sparsecheckout") && (await repository.ask(["sparse-checkout", "list"]))) || "",
    ];
  }
}
