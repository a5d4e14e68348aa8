import { execFile } from "node:child_process";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import open from "open";

/** Under WSL the browser is Windows's, which knows our files by other names. */
async function addressOf(file: string): Promise<string> {
  const url = process.env.WSL_DISTRO_NAME
    ? pathToFileURL((await promisify(execFile)("wslpath", ["-w", file])).stdout.trimEnd(), { windows: true })
    : pathToFileURL(file);
  // On Windows and under WSL the address passes through PowerShell, in double quotes.
  url.pathname = url.pathname.replaceAll("$", "%24");
  return url.href;
}

/**
 * Opens `url` by way of a file, because every user of a computer can read a process's arguments.
 * @param write - Puts the page in a private file, and returns its path.
 */
export async function openInBrowser(url: string, write: (page: string) => string): Promise<void> {
  const file = write(`<!doctype html><title>OpenMates</title><meta http-equiv="refresh" content="0;url=${url}">`);
  try {
    (await open(await addressOf(file))).on("error", () => {});
  } catch {
    // On a computer with no browser, the printed address is all there is to offer.
  }
}
