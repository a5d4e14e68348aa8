import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { writeFile } from "./agents/index.ts";
import { need } from "./needs.ts";

/** What the real `gh` needs of GitHub's GraphQL API, over a computer's bare remote. gh reaches nothing but its socket. */
export async function serveGitHub({ root, env, git, bare, inRemote }) {
  need("gh");
  const pulls = [];
  /** `refuses` names a query that fails. `repositories` are those that were asked about. */
  const github = { pulls, merge, refuses: undefined, repositories: new Set() };
  const present = (pull) => pull && { ...pull, headRefOid: pull.mergedOid ?? inRemote("rev-parse", pull.headRefName) };

  function merge(pull, { squash = false } = {}) {
    const [base, head] = [pull.baseRefName, pull.headRefName];
    const tree = inRemote("merge-tree", "--write-tree", base, head);
    const parents = ["-p", base, ...(squash ? [] : ["-p", head])];
    inRemote("update-ref", `refs/heads/${base}`, inRemote("commit-tree", ...parents, "-m", "Merge", tree));
    Object.assign(pull, { state: "MERGED", mergedOid: inRemote("rev-parse", head) });
  }

  const owner = { id: "U_1", login: "team" };
  const answers = {
    RepositoryInfo: () => ({
      repository: { id: "R_1", name: "work", owner, viewerPermission: "WRITE", defaultBranchRef: { name: "main" } },
    }),
    PullRequestForBranch: ({ headRefName }) => ({
      repository: {
        pullRequests: { nodes: pulls.filter((pull) => pull.headRefName === headRefName).map(present) },
        defaultBranchRef: { name: "main" },
      },
    }),
    PullRequestByNumber: ({ pr_number }) => ({ repository: { pullRequest: present(pulls[pr_number - 1]) } }),
    PullRequestCreate({ input }) {
      const number = pulls.length + 1;
      const url = `https://github.test/team/work/pull/${number}`;
      pulls.push({
        ...input,
        id: `PR_${number}`,
        number,
        url,
        state: "OPEN",
        mergeStateStatus: "CLEAN",
        headRepositoryOwner: owner,
      });
      return { createPullRequest: { pullRequest: { id: `PR_${number}`, url } } };
    },
    PullRequestMerge({ input }) {
      const pull = pulls.find(({ id }) => id === input.pullRequestId);
      if (input.expectedHeadOid !== present(pull).headRefOid) throw new Error("Head branch was modified.");
      merge(pull, { squash: input.mergeMethod === "SQUASH" });
      return { mergePullRequest: { clientMutationId: "" } };
    },
  };

  const server = createServer(async (request, response) => {
    const { query = "", variables, ...edit } = JSON.parse((await text(request)) || "{}");
    const name = /(?:query|mutation) (\w+)/.exec(query)?.[1];
    response.setHeader("content-type", "application/json");
    if (variables?.owner) github.repositories.add(`${variables.owner}/${variables.repo ?? variables.name}`);
    if (request.method === "PATCH")
      return response.end(JSON.stringify(Object.assign(pulls[request.url.split("/").at(-1) - 1], edit)));
    try {
      if (name && name === github.refuses) throw new Error("Refused.");
      // gh asks an Enterprise host which fields it has, and does without those that it lacks.
      response.end(JSON.stringify({ data: query.includes("__type") ? {} : answers[name](variables) }));
    } catch (error) {
      response.end(JSON.stringify({ errors: [{ message: `${name}: ${error.message}` }] }));
    }
  });
  const socket = join(root, "github.sock");
  await once(server.listen(socket), "listening");
  onTestFinished(() => void server.close());
  // gh wants a remote that names its host. In place of ssh, git gets a script that serves the bare remote.
  writeFile(join(root, "no-ssh"), `#!/bin/sh\nexec \${2%% *} ${bare}\n`, 0o755);
  git("config", "core.sshCommand", join(root, "no-ssh"));
  git("config", "ssh.variant", "simple");
  git("remote", "set-url", "origin", "git@github.test:team/work.git");
  writeFile(join(root, "gh", "config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  Object.assign(env, {
    GH_CONFIG_DIR: join(root, "gh"),
    GH_HOST: "github.test",
    GH_ENTERPRISE_TOKEN: "scripted",
  });
  return github;
}
