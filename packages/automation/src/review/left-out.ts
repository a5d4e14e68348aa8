/** Whether `path` is among `paths`, or in a folder that is. A folder's name ends in `/`. */
export function isWithin(paths: ReadonlySet<string>, path: string): boolean {
  return paths.has(path) || [...path.matchAll(/\//g)].some(({ index }) => paths.has(path.slice(0, index + 1)));
}
