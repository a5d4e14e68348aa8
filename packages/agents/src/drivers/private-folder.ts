import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Holds what must stay off a command line, which every user of a computer can read. */
export class PrivateFolder {
  readonly path: string;

  constructor(parent: string = tmpdir()) {
    this.path = realpathSync(mkdtempSync(join(parent, "openmates-")));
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

  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}
