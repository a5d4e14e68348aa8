import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TemporaryPath } from "./temporary-path.ts";

/** Holds what must stay off a command line, which every user of a computer can read. */
export class PrivateFolder extends TemporaryPath {
  constructor(parent: string = tmpdir()) {
    super(realpathSync(parent));
    try {
      mkdirSync(this.path, { mode: 0o700 });
    } catch (error) {
      // Whatever has that name is not ours to remove.
      this.keep();
      throw error;
    }
  }

  static async during<T>(use: (folder: PrivateFolder) => Promise<T>, parent?: string): Promise<T> {
    const folder = new PrivateFolder(parent);
    try {
      return await use(folder);
    } finally {
      folder.remove();
    }
  }

  /** Returns the file's path. */
  write(name: string, content: string): string {
    writeFileSync(join(this.path, name), content, { mode: 0o600 });
    return join(this.path, name);
  }
}
