import { holds, isHidden, isInside, realPaths, type Visibility } from "@openmates/agents/sandbox";
import { homeOf } from "@openmates/agents/system";
import type { Setup } from "../config/config.ts";

const SEARCHED_CHARACTERS = 20_000;
const MOST_NAMED = 3;
/** From where a path starts to where it must have ended. It may hold spaces, and so run on into the message. */
const PATH = /(?<![\w.~/-])(?:file:\/\/)?((?:~|\$HOME)?\/(?:(?! ~?\/)[^\n"'`‘’:;,()<>|]){1,500})/g;

const shellWord = (text: string): string => (/^[\w./@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** The longest run of its first words that names a file. */
function existing(text: string): string[] {
  const words = text.split(" ");
  const readings = words.map((_, dropped) => words.slice(0, words.length - dropped).join(" "));
  return realPaths(readings.flatMap((path) => [path, path.replace(/\.$/, "")])).slice(0, 1);
}

/** Says how to open the hidden files that a failure names. Empty if it names none that could be opened. */
export function hiddenPathHint(failure: string, view: Visibility, { computer, own }: Setup): string {
  const named = [...failure.slice(-SEARCHED_CHARACTERS).matchAll(PATH)].map(([, path = ""]) =>
    path.replace(/^(~|\$HOME)/, () => homeOf(computer.env)),
  );
  const paths = [...new Set([...new Set(named)].flatMap(existing))]
    .filter((path) => isHidden(view, path) && !isInside(path, ...view.denied) && !holds(path, view.hidden))
    .slice(0, MOST_NAMED);
  if (paths.length === 0) return "";
  // The flag replaces the list.
  const flags = [...(own.readable ?? []), ...paths].map((path) => `--readable ${shellWord(path)}`);
  return `Runs cannot see ${paths.join(" or ")}, since the home folder is hidden from them. This computer's owner can change that: openmates runner configure ${flags.join(" ")}`;
}
