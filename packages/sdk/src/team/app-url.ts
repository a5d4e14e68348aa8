import { fail, LOOPBACK } from "@openmates/protocol";
import { SETTINGS } from "../people/records.ts";
import type { ProjectView } from "../replica/view.ts";

/** It must fit in a QR code that a phone can read, beside a link's code. */
const LONGEST_URL = 200;

/** Only what needs no quoting in a shell or a page. Other hosts' names come as Punycode, so a look-alike shows. */
const PLAIN = /^[\w.:/~%[\]-]+$/;

function usable(typed: unknown): string | undefined {
  const url = typeof typed === "string" && URL.canParse(typed) ? new URL(typed) : undefined;
  const isSafe = url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
  return isSafe && PLAIN.test(url.href) && url.href.length <= LONGEST_URL ? url.href : undefined;
}

export function parseAppUrl(typed: string): string {
  return (
    usable(typed) ??
    fail(
      "INVALID_INPUT",
      "The app's address looks like https://tasks.example.com, with no password, query or #, " +
        `and at most ${LONGEST_URL} characters. Plain HTTP works only for localhost.`,
      { field: "appUrl" },
    )
  );
}

/** Where the project's owners serve the app. An owner's client can write anything, so it is checked again here. */
export async function appUrlOf(view: ProjectView): Promise<string | undefined> {
  return usable((await SETTINGS.read(view, "project"))?.value.app_url);
}
