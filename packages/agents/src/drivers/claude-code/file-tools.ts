import { dirname, resolve } from "node:path";
import { holds, isInside, realPaths } from "../../sandbox/paths.ts";
import { isHidden, type Visibility } from "../../sandbox/view.ts";

const SEARCHES = ["Grep", "Glob"];
/** From the name that holds a pattern's first wildcard. */
const WILD_PART = /[^/]*[*?[{].*$/s;

/** Where a path leads, or else the nearest folder above it that exists. */
const nearest = (path: string): string => realPaths([path])[0] ?? nearest(dirname(path));

/**
 * Claude Code's file tools run outside its sandbox, and its rules cannot make an exception within a denied folder.
 * Returns the hidden path that a call would reach, or whether it only reads what is shown.
 */
export function judgeFileTool(
  tool: string,
  input: Record<string, unknown>,
  { view, folder, home }: { view: Visibility; folder: string; home: string },
): { hidden: string } | { onlyReadsShown: boolean } {
  const isSearch = SEARCHES.includes(tool);
  const named = input.file_path ?? input.notebook_path ?? input.filePath ?? (isSearch ? input.path || "." : undefined);
  if (typeof named !== "string" || tool.startsWith("mcp__")) return { onlyReadsShown: false };
  const expanded = (typed: string): string => typed.trim().replace(/^~(?=\/|$)/, () => home);
  const start = resolve(folder, expanded(named));
  const path = tool === "Glob" ? resolve(start, expanded(String(input.pattern).replace(WILD_PART, ""))) : start;
  const real = nearest(path);
  if (isHidden(view, real) || (isSearch && holds(real, view.hidden))) return { hidden: path };
  const isShown = isInside(real, ...view.shown) && !isInside(real, ...view.denied) && !holds(real, view.denied);
  return { onlyReadsShown: isShown && (isSearch || tool === "Read") };
}
