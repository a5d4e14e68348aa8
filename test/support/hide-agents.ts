import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

const AGENT_PROGRAMS = ["codex", "claude", "gemini", "cursor-agent", "agent"];

/** `path` without the user's own agents. A folder that has one is replaced by links, in `scratch`, to all else in it. */
export function withoutAgents(path: string, scratch: string) {
  const replace = (folder: string, index: number) => {
    if (!AGENT_PROGRAMS.some((program) => existsSync(join(folder, program)))) return folder;
    const links = join(scratch, String(index));
    mkdirSync(links);
    for (const name of readdirSync(folder)) {
      if (!AGENT_PROGRAMS.includes(name)) symlinkSync(resolve(folder, name), join(links, name));
    }
    return links;
  };
  return path.split(delimiter).map(replace).join(delimiter);
}
