import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { type Environment, homeOf } from "../system/environment.ts";
import { found } from "./paths.ts";

/** A hook may be a file in the work tree, which an agent can rewrite, and git would run it outside any sandbox. */
export const NO_HOOKS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false"].flatMap(
  (setting) => ["-c", setting],
);

/** What git reads besides the checkout: the user's settings with all that they include, and the repository's data. */
export function gitPaths(checkout: string, env: Environment): { settings: string[]; data: string[] } {
  const git = (...args: string[]): string =>
    spawnSync("git", args, { cwd: checkout, env, encoding: "utf8" }).stdout ?? "";
  const home = homeOf(env);
  const config = join(env.XDG_CONFIG_HOME || join(home, ".config"), "git");
  const listed = git("config", "--list", "--show-origin", "-z");
  const origins = [...listed.matchAll(/(?:^|\0)file:(\/[^\0]*)/g)].map(([, path = ""]) => path);
  const named = [...listed.matchAll(/\0core\.(?:excludes|attributes)file\n([^\0]+)/g)].map(([, path = ""]) =>
    path.replace(/^~(?=\/)/, () => home),
  );
  const common = [git("rev-parse", "--path-format=absolute", "--git-common-dir").trim()].filter(isAbsolute);
  const borrowed = common.flatMap((folder) =>
    found(() => readFileSync(join(folder, "objects/info/alternates"), "utf8").split("\n"))
      .filter(Boolean)
      .map((path) => resolve(folder, "objects", path)),
  );
  const isOwn = (path: string): boolean => common.some((folder) => path.startsWith(`${folder}/`));
  return {
    settings: [join(home, ".gitconfig"), join(config, "config"), ...new Set(origins)].filter((path) => !isOwn(path)),
    data: [...common, ...borrowed, join(config, "ignore"), join(config, "attributes"), ...named],
  };
}
