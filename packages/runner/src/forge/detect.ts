import { repositoryUrl } from "@openmates/agents/drivers";
import { fail, hasCode } from "@openmates/sdk";
import type { Repository } from "../git/repository.ts";
import { type Forge, isSamePath } from "./forge.ts";
import { Gitea, ownerAndName } from "./gitea.ts";
import { GiteaApi } from "./gitea-api.ts";
import { GitHub, isGhLoggedIn } from "./github.ts";
import { GitLab, isGlabLoggedIn } from "./gitlab.ts";
import { printed } from "./programs.ts";

/** Hosts that are forges whether or not this computer is logged in, with the program that would be. */
const NEEDS_LOGIN = new Map([
  ["github.com", "gh"],
  ["gitlab.com", "glab"],
]);
const GITEA_HOSTS = ["codeberg.org", "gitea.com"];
const PLAIN_GIT = 'If it should be pushed to as a plain git server, set openmates.forge to "none" in git\'s config.';

const isHttp = (address: string): boolean => /^https?:\/\//i.test(address) && URL.canParse(address);

function refuseLoggedOut(program: string, host: string): never {
  return fail(
    "NOT_CONFIGURED",
    `${program} is not logged in to ${host}, so no pull request can be opened. ${PLAIN_GIT}`,
  );
}

/** Over SSH a forge shows itself only by the refs that it keeps for pull requests. */
async function refuseUnknownForge(repository: Repository, remote: string): Promise<undefined> {
  if (!(await repository.git(["ls-remote", "--", remote, "refs/pull/*/head", "refs/merge-requests/*/head"]))) return;
  fail(
    "NOT_CONFIGURED",
    `${remote} has pull requests, so it is a forge, but not one that this computer knows. Log in to it with gh or glab, or set openmates.forge in git's config to its web address. ${PLAIN_GIT}`,
  );
}

/** The host and repository that a remote's address names. Undefined for a folder. */
async function* placesOf(repository: Repository, address: string): AsyncGenerator<{ host: string; path: string }> {
  const url = repositoryUrl(address);
  if (!url) return;
  const { hostname, pathname } = new URL(url);
  const at = (name: string): { host: string; path: string } => ({
    host: name.toLowerCase().replace(/^(ssh|altssh|www)\.(?=git(hub|lab)\.com$)/, ""),
    path: pathname.slice(1),
  });
  yield at(hostname);
  if (isHttp(address)) return;
  // People with two accounts reach the host by an alias in their ssh settings.
  const real = /^hostname (.+)$/m.exec(await printed(repository, ["ssh", "-G", "--", hostname]))?.[1];
  if (real && real !== hostname) yield at(real);
}

/** Undefined if the remote is a plain git server. Throws if it is a forge that cannot be used, or might be one. */
export async function forgeOf(repository: Repository, remote: string): Promise<Forge | undefined> {
  const setting = await repository.ask(["config", "openmates.forge"]);
  if (setting === "none") return undefined;
  if (setting && !isHttp(setting))
    fail("NOT_CONFIGURED", 'openmates.forge in git\'s config must be "none", or the web address of its forge.');
  const used = await repository.git(["remote", "get-url", "--", remote]);
  const written = (await repository.ask(["config", `remote.${remote}.url`])) ?? used;
  const giteaAt = (root: string, path: string): Forge => {
    const address = new URL(`${root.replace(/\/+$/, "")}/${ownerAndName(path)}`);
    return new Gitea(new GiteaApi(repository, address), path);
  };
  let unusable: [program: string, host: string] | undefined;
  for (const address of new Set([used, written])) {
    for await (const { host, path } of placesOf(repository, address)) {
      const site = setting ? new URL(setting).hostname : host;
      if (await isGhLoggedIn(repository, site)) return new GitHub(repository, site, path);
      if (await isGlabLoggedIn(repository, site)) return new GitLab(repository, site, path);
      if (setting) return giteaAt(setting, path);
      if (address !== used) continue;
      if (GITEA_HOSTS.includes(host) && !isHttp(used)) return giteaAt(`https://${host}`, path);
      const program = NEEDS_LOGIN.get(host);
      if (program) unusable = [program, host];
    }
  }
  if (unusable) refuseLoggedOut(...unusable);
  if (!isHttp(used)) return repositoryUrl(used) ? refuseUnknownForge(repository, remote) : undefined;
  const api = new GiteaApi(repository, new URL(used));
  const kind = await api.identify().catch(({ message }) => fail("INVALID_STATE", `${message} ${PLAIN_GIT}`));
  const { hostname, pathname } = new URL(repositoryUrl(used) as string);
  if (kind === "gitea") return new Gitea(api, pathname.slice(1));
  return kind && refuseLoggedOut(kind === "github" ? "gh" : "glab", hostname);
}

/** The remote that takes a task's branch, and its repository on the forge. */
export interface BranchHome {
  remote: string;
  path: string;
}

/** A remote on some other forge is no fork of this one's repository. */
function unlessLoggedOut(error: unknown): undefined {
  if (!hasCode(error, "NOT_CONFIGURED")) throw error;
}

/** Work for a base on `upstream` is pushed to the user's fork, if git's push remote or `origin` is one. */
export async function branchHome(
  repository: Repository,
  forge: Forge,
  { branch, remote }: { branch: string; remote: string },
): Promise<BranchHome> {
  const parent = await forge.parent();
  if (parent && (await repository.ask(["config", "--type=bool", "openmates.mergeInFork"])) !== "true") {
    fail(
      "NOT_CONFIGURED",
      `${branch} tracks ${remote}, which is a fork of ${parent}. To send work to ${parent}, make ${branch} track a remote for it. To merge in the fork, set openmates.mergeInFork to true in git's config.`,
    );
  }
  const chosen =
    (await repository.ask(["config", `branch.${branch}.pushRemote`])) ??
    (await repository.ask(["config", "remote.pushDefault"])) ??
    "origin";
  const isOther = chosen !== remote && (await repository.ask(["config", `remote.${chosen}.url`]));
  const fork = isOther ? await forgeOf(repository, chosen).catch(unlessLoggedOut) : undefined;
  const isFork = fork?.host === forge.host && isSamePath(forge.path, await fork.parent());
  return isFork ? { remote: chosen, path: fork.path } : { remote, path: forge.path };
}
