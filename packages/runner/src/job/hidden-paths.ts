import { holds, isHidden, isInside, realPaths, type Visibility } from "@openmates/agents/sandbox";
import { homeOf } from "@openmates/agents/system";
import type { Job } from "./job.ts";

const SEARCHED_CHARACTERS = 20_000;
const MOST_NAMED = 3;
/** From where a path starts to where it must have ended. It may hold spaces, and so run on into the message. */
const PATH = /(?<![\w.~/-])(?:file:\/\/)?((?:~|\$HOME)?\/(?:(?! ~?\/)[^\n"'`‘’:;,()<>|]){1,500})/g;

/** The longest run of its first words that names a file. */
function existing(text: string): string[] {
  const words = text.split(" ");
  const readings = words.map((_, dropped) => words.slice(0, words.length - dropped).join(" "));
  return realPaths(readings.flatMap((path) => [path, path.replace(/\.$/, "")])).slice(0, 1);
}

/** Returns a sentence on any hidden files that a failure names, and gives the run the step that opens them. */
export function explainHiddenPaths(job: Pick<Job, "runtime" | "next">, failure: string, view: Visibility): string {
  const { computer, settings } = job.runtime;
  const named = [...failure.slice(-SEARCHED_CHARACTERS).matchAll(PATH)].map(([, path = ""]) =>
    path.replace(/^(~|\$HOME)/, () => homeOf(computer.env)),
  );
  const paths = [...new Set([...new Set(named)].flatMap(existing))]
    .filter((path) => isHidden(view, path) && !isInside(path, ...view.denied) && !holds(path, view.hidden))
    .slice(0, MOST_NAMED);
  if (paths.length === 0) return "";
  // The setting is replaced whole, so the step repeats what is readable now.
  const input = { readable: [...(settings.readable ?? []), ...paths] };
  job.next = { purpose: "To let runs read what was hidden", operation: "runner.configure", input };
  return `Runs cannot see ${paths.join(" or ")}, since the home folder is hidden from them. This computer's owner can make it readable.`;
}
