// A runner links the commits that reach the base branch of each of its folders.

import { foldersOf, readSettings } from "@openmates/automation/computer/settings";
import { displayId, hasCode, type Project, pause, roleOf } from "@openmates/sdk";
import { type RunnerConfig, readConfig, repositoryOf } from "../config/config.ts";
import { type Base, findBase } from "../git/base.ts";
import type { Repository } from "../git/repository.ts";
import { errorIn, type Runtime } from "../runs/runtime.ts";
import { notableCommits, rangeSince } from "./history.ts";
import { type CommitLink, linkCommits } from "./link.ts";

/** How far a runner has read a base branch. */
interface Mark {
  tip: string;
  time: number;
}

/** A first look goes back this far, and no further: older history was not written for this runner. */
const DAY = 86_400;
const ASK_MS = 30_000;
const LOOK_MS = 60_000;

export interface Following {
  signal?: AbortSignal;
  warn(message: string): void;
}

/** Fetches only if the remote has moved, since a fetch takes git's locks. Undefined where there is no branch yet. */
async function currentBase(
  repository: Repository,
  name: string | undefined,
  signal?: AbortSignal,
): Promise<Base | undefined> {
  const find = (fetch: boolean): Promise<Base | undefined> =>
    findBase(repository, name, { fetch, guess: false }).catch((error) =>
      hasCode(error, "NOT_CONFIGURED") ? undefined : Promise.reject(error),
    );
  const known = await find(false);
  if (!known?.remote) return known;
  const ref = `refs/heads/${known.branch}`;
  const listed = await repository.ask(["ls-remote", "--", known.remote, ref], { timeoutMs: ASK_MS, signal });
  const hasMoved = listed !== undefined && !listed.split("\n").includes(`${known.tip}\t${ref}`);
  return hasMoved ? repository.inTurn(() => find(true)) : known;
}

async function isShared({ project }: RunnerConfig, root: string): Promise<boolean> {
  const [{ projects, links }, settings] = [await project.session.catalog(), await readSettings(project.session)];
  return projects.some(({ id }) => id !== project.id && [...foldersOf(settings, links, id).values()].includes(root));
}

async function followFolder(
  config: RunnerConfig,
  folder: string,
  root: string,
  following: Following,
): Promise<CommitLink[]> {
  const { project, settings } = config;
  const { session } = project;
  const repository = repositoryOf(config, { folder });
  const base = repository.common ? await currentBase(repository, settings.base, following.signal) : undefined;
  if (!base) return [];
  const name = `commits/${project.id}`;
  const place = `${root}\n${base.branch}`;
  const mark = (await session.readDevice((data) => data.get<Record<string, Mark>>(name)))?.[place];
  if (mark?.tip === base.tip) return [];
  const time = session.now();
  // After a forced push git may have thrown the last tip away.
  const range =
    mark && (await repository.tipOf(mark.tip))
      ? { start: mark.tip, end: base.tip }
      : await rangeSince(repository, base.tip, Math.min(mark?.time ?? time, time) - DAY);
  const linking = { ...following, project, repository, base, needsKey: await isShared(config, root) };
  const links = await linkCommits(linking, await notableCommits(repository, range), range.start);
  await session.updateDevice(async (data) =>
    data.set(name, { ...(await data.get<Record<string, Mark>>(name)), [place]: { tip: base.tip, time } }),
  );
  return links;
}

/** One look at each of the project's folders. */
export async function followCommits(project: Project, following: Following): Promise<CommitLink[]> {
  const config = await readConfig(project);
  const role = await project.readLocal(roleOf);
  if (config.settings.linkCommits === false || !role || role === "viewer") return [];
  const links: CommitLink[] = [];
  for (const [folder, root] of config.folders) {
    try {
      links.push(...(await followFolder(config, folder, root, following)));
    } catch (error) {
      if (following.signal?.aborted || hasCode(error, "RELAY_UNREACHABLE")) break;
      following.warn(`The commits in ${root} were not linked. ${(error as Error).message}`);
    }
  }
  return links;
}

/** Looks until the runner stops. A problem that lasts is reported once. */
export async function serveCommits(
  project: Project,
  announce: Runtime["announce"],
  signal: AbortSignal,
): Promise<void> {
  for (let told = new Set<string>(); !signal.aborted; await pause(LOOK_MS, signal)) {
    const problems = new Set<string>();
    for (const link of await followCommits(project, { signal, warn: (message) => problems.add(message) })) {
      const message = `Commit ${link.commit.slice(0, 7)}: ${link.outcome}.`;
      announce({ event: "linked", task: displayId(link) ?? link.task_id, title: link.title, message });
    }
    for (const message of problems) if (!told.has(message)) announce(errorIn(project, { message }));
    told = problems;
  }
}
