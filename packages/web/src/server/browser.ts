import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import open from "open";

/**
 * Opens `url` by way of a private file, because every user of a computer can read a process's arguments.
 * Returns the function that removes the file.
 */
export async function openInBrowser(url: string): Promise<() => Promise<void>> {
  const folder = await mkdtemp(join(tmpdir(), "openmates-board-"));
  const file = join(folder, "open.html");
  const page = `<!doctype html><title>OpenMates</title><meta http-equiv="refresh" content="0;url=${url}">`;
  await writeFile(file, page, { mode: 0o600 });
  // On a computer with no browser, the printed address is all there is to offer.
  await open(pathToFileURL(file).href).then(
    (opener) => opener.on("error", () => {}),
    () => {},
  );
  return () => rm(folder, { recursive: true, force: true });
}
