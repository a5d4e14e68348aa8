import { userInfo } from "node:os";
import { delimiter, isAbsolute, join, relative } from "node:path";
import { type Environment, homeOf } from "../system/environment.ts";
import { holdsSecret } from "./credentials.ts";
import { gitPaths } from "./git.ts";
import { found, holds, isInside, linksTo, outermost, realPaths, type Symlink, without } from "./paths.ts";
import { programPaths, toolchains } from "./toolchains.ts";

/** Which files a sandbox can read. Every sandbox is built from this, and all its paths are real ones. */
export interface Visibility {
  /** The home folder. */
  hidden: string[];
  /** What can be read even in a hidden folder. */
  shown: string[];
  /** The links by which programs reach what is shown. */
  links: Symlink[];
  /** What cannot be read even in a shown folder. */
  denied: string[];
  /** What commands must be told in order to go without the denied files. */
  variables: Record<string, string>;
}

export interface SandboxNeeds {
  /** Where the work is done. */
  folder: string;
  /** The repository that the folder is a worktree of, where tools look for what it lacks. */
  repository?: string;
  /** Absolute paths that can be neither read nor written, such as the state folder. */
  deniedPaths?: string[];
  /** What the computer's owner has opened. Only these can open the home folder itself. */
  readablePaths?: string[];
  /** Further files and folders. */
  needed?: string[];
  /** Programs off the PATH, which are shown with what they were installed with. */
  programs?: string[];
}

/** `HOME` may name another folder than the account's. A service's account may have `/` or `/bin` as its home. */
export function homeFolders(env: Environment): string[] {
  const homes = realPaths([homeOf(env), ...found(() => [userInfo().homedir])]);
  return homes.filter((home) => !holds(home, realPaths(["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/dev/null"])));
}

export function viewOf(env: Environment, needs: SandboxNeeds): Visibility {
  const { folder, repository = folder, deniedPaths = [], readablePaths = [], needed = [], programs = [] } = needs;
  const homes = homeFolders(env);
  const opened = [folder, ...readablePaths];
  const hidden = outermost(homes.filter((home) => !isInside(home, ...realPaths(opened))));
  const tools = toolchains(env, homes);
  const git = gitPaths(repository, env);
  const secretSettings = git.settings.filter(holdsSecret);
  const denied = [...new Set([...deniedPaths, ...realPaths([...tools.logins, ...secretSettings])])];
  const wanted = [
    ...[...opened, repository, ...needed, ...tools.needed, ...git.settings, ...git.data],
    ...programs.filter(isAbsolute).flatMap((program) => programPaths(program, homes)),
  ];
  const paths = [...new Set(wanted)].filter(
    (path) => isAbsolute(path) && realPaths([path]).some((real) => !holds(real, hidden) && !isInside(real, ...denied)),
  );
  return {
    hidden,
    shown: realPaths(paths),
    links: paths.flatMap(linksTo),
    denied,
    // Git gives up where it may not open the user's settings.
    variables: secretSettings.length > 0 ? { GIT_CONFIG_GLOBAL: "/dev/null" } : {},
  };
}

/** Whether a real path is invisible only because it lies in the home folder. */
export function isHidden({ hidden, shown }: Visibility, path: string): boolean {
  return isInside(path, ...hidden) && !isInside(path, ...shown);
}

/** The denied paths that would otherwise be visible. The rest are simply missing, which tools handle better. */
export const visibleDenied = (view: Visibility): string[] =>
  view.denied.filter((path) => !isHidden(view, path) || holds(path, view.shown));

/**
 * What is shown, under each of its names, for a sandbox that mounts a link's target in the link's place. A denial does
 * not follow it there, so what is denied is left out.
 */
export function shownByEveryName(view: Visibility, isConcealed: (path: string) => boolean): string[] {
  const isVisible = (path: string): boolean => !isHidden(view, path) && !holds(path, view.hidden);
  const real = outermost(view.shown.filter(isConcealed));
  const lost = [...new Set(view.links.map(({ path }) => path))]
    .filter((path) => isConcealed(path) && !isInside(path, ...real))
    .flatMap((path) => realPaths([path]).map((target) => ({ path, target })))
    // A link to the home folder also renames the links in it, so it comes last.
    .sort((a, b) => Number(holds(a.target, view.hidden)) - Number(holds(b.target, view.hidden)));
  const aliases: string[] = [];
  for (const { path, target } of lost) {
    const within = [...view.shown, ...aliases].filter((name) => isInside(name, target));
    aliases.push(...(isVisible(target) ? [path] : within.map((name) => join(path, relative(target, name)))));
  }
  const parts = outermost(aliases).flatMap((alias) => without(alias, view.denied));
  // A part may itself be a link, to anywhere.
  return outermost([...real, ...parts.filter((part) => realPaths([part]).some(isVisible))]);
}

/** The variables that lead through a link in the home folder, such as `PATH`, with real paths in their place. */
export function withoutLinks({ hidden }: Visibility, env: Environment): Record<string, string> {
  const direct = (path: string): string => {
    const [real] = isAbsolute(path) ? realPaths([path]) : [];
    return real && linksTo(path).some((link) => isInside(link.path, ...hidden)) ? real : path;
  };
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value = ""]) => {
      const resolved =
        /PATH$|._(HOME|ROOT|DIR|ENV|PREFIX)$|^GOROOT$/.test(name) && value.split(delimiter).map(direct).join(delimiter);
      return resolved && resolved !== value ? [[name, resolved]] : [];
    }),
  );
}
