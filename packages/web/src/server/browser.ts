import { pathToFileURL } from "node:url";
import open from "open";

/**
 * Opens `url` by way of a file, because every user of a computer can read a process's arguments.
 * @param write - Puts the page in a private file, and returns its path.
 */
export async function openInBrowser(url: string, write: (page: string) => string): Promise<void> {
  const file = write(`<!doctype html><title>OpenMates</title><meta http-equiv="refresh" content="0;url=${url}">`);
  // On a computer with no browser, the printed address is all there is to offer.
  await open(pathToFileURL(file).href).then(
    (opener) => opener.on("error", () => {}),
    () => {},
  );
}
