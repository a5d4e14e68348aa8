// Each temporary path has a note in the state folder, and a lock that its process holds. A note whose lock is free was
// left by a process that is gone. A pid could not tell that: in a sandbox or a container it means another process.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { isTemporaryName, registerTemporaryPaths } from "@openmates/agents/system";
import { lockFile } from "@openmates/sqlite";

const NOTES_FOLDER = "temporary";
const SWEEP_MS = 60_000;
const UNSEEN_MS = 7 * 24 * 3600_000;

let timer: NodeJS.Timeout | undefined;

/** Tidying never fails a command, as it would on a full disk or in a sandbox. */
function attempt(work: () => void): void {
  try {
    work();
  } catch {}
}

function erase(note: string, unlock: () => void): void {
  attempt(() => rmSync(note, { force: true }));
  unlock();
  attempt(() => rmSync(`${note}.lock`, { force: true }));
}

function writeNote(folder: string, path: string): () => void {
  let drop = (): void => {};
  attempt(() => {
    if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 });
    const note = join(folder, `${basename(path)}.note`);
    writeFileSync(`${note}.lock`, "", { mode: 0o600, flag: "wx" });
    const unlock = lockFile(`${note}.lock`);
    drop = () => erase(note, unlock);
    writeFileSync(note, `${realpathSync(folder)}\0${path}`, { mode: 0o600 });
  });
  return drop;
}

function sweepOne(note: string, now: number): void {
  const unlock = lockFile(`${note}.lock`);
  try {
    const [folder, path = ""] = existsSync(note) ? readFileSync(note, "utf8").split("\0") : [];
    // In a copy of the state folder the lock is free, though the process may live.
    if (folder === realpathSync(dirname(note)) && isTemporaryName(basename(path))) {
      // Its drive may be unplugged, or hidden from this process, so the note stays for a later one.
      if (!existsSync(path) && now - statSync(note).mtimeMs < UNSEEN_MS) {
        unlock();
        return;
      }
      rmSync(path, { recursive: true, force: true });
    }
  } catch (error) {
    unlock();
    throw error;
  }
  erase(note, unlock);
}

function sweep(folder: string, now: () => number): void {
  if (!existsSync(folder)) return;
  attempt(() => {
    for (const name of readdirSync(folder))
      if (name.endsWith(".note")) attempt(() => sweepOne(join(folder, name), now()));
  });
}

/** Deletes the temporary files of killed processes, now and every minute. It also records this process's own. */
export function keepSwept(stateDir: string, now = Date.now): void {
  const folder = join(stateDir, NOTES_FOLDER);
  registerTemporaryPaths((path) => writeNote(folder, path));
  sweep(folder, now);
  clearInterval(timer);
  timer = setInterval(sweep, SWEEP_MS, folder, now).unref();
}
