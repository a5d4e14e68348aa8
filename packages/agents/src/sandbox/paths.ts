import { lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, sep } from "node:path";

/** True for the folder itself too. */
export function isInside(path: string, ...folders: string[]): boolean {
  return folders.some((folder) => join(path, sep).startsWith(join(folder, sep)));
}

/** Whether any of `paths` is the folder or lies in it. */
export const holds = (folder: string, paths: string[]): boolean => paths.some((path) => isInside(path, folder));

/** Leaves out those that lie in another. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isBelowOne = (path: string): boolean =>
    path !== dirname(path) && (all.has(dirname(path)) || isBelowOne(dirname(path)));
  return [...all].filter((path) => !isBelowOne(path));
}

/** What this user cannot reach, a sandbox of theirs cannot either, so a failure to look means that nothing is there. */
export function found<T>(look: () => T[]): T[] {
  try {
    return look();
  } catch {
    return [];
  }
}

/** Those that exist, as a sandbox sees them. */
export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => found(() => [realpathSync.native(path)])))];
}

export const isFile = (path: string): boolean => found(() => [statSync(path)]).some((stats) => stats.isFile());

export const isProgram = (path: string): boolean =>
  found(() => [statSync(path)]).some((stats) => stats.isFile() && (stats.mode & 0o111) !== 0);

/** Each of the names in each of the folders that are given. */
export const within = (folders: (string | undefined)[], names: string[]): string[] =>
  folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));

export const entriesOf = (folder: string): string[] =>
  found(() => readdirSync(folder).map((name) => join(folder, name)));

export interface Symlink {
  /** No other link leads up to it. */
  path: string;
  target: string;
  /** What was sought, spelled through this link. */
  alias: string;
}

/** The links on the way to a path that exists, in the order that the system follows them. */
export function linksTo(path: string): Symlink[] {
  const names = path.split(sep);
  let at: string = sep;
  for (const [index, name] of names.entries()) {
    at = join(at, name);
    const [target] = found(() => (lstatSync(at).isSymbolicLink() ? [readlinkSync(at)] : []));
    if (target === undefined) continue;
    const rest = names.slice(index + 1);
    const next = [...(isAbsolute(target) ? [] : [dirname(at)]), target, ...rest].join(sep);
    return [{ path: at, target, alias: join(at, ...rest) }, ...linksTo(next)];
  }
  return [];
}

/**
 * Paths that together cover `path` but none of `excluded`, for a sandbox that cannot make the exception itself.
 * @param list - Gives the entries of a folder that has to be taken apart.
 */
export function without(path: string, excluded: string[], list = entriesOf): string[] {
  const [real] = realPaths([path]);
  if (!real || isInside(real, ...excluded)) return [];
  if (!holds(real, excluded)) return [path];
  // A link to a folder above would never end.
  const leadsBack = (entry: string): boolean =>
    found(() => [readlinkSync(entry)]).length > 0 && realPaths([entry]).some((target) => holds(target, excluded));
  return list(path).flatMap((entry) => (leadsBack(entry) ? [] : without(entry, excluded, list)));
}
