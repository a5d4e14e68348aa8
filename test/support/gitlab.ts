import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { writeFile } from "./agents/index.ts";
import { findForgeProgram } from "./forge-programs.ts";
import { hostRemote, mergeInRemote } from "./hosted-remote.ts";

const TOKEN = "scripted";

/** What the real `glab` needs of GitLab's API, on loopback and over a computer's bare remote. */
export async function serveGitLab(computer) {
  const { root, bin, env, inRemote } = computer;
  const requests = [];
  const gitlab = {
    requests,
    merge,
    project: { id: 7, squash_option: "default_off", merge_trains_enabled: false },
    needsPipeline: false,
    /** Each is `{ sha, status, log }`. */
    pipelines: [],
    /** Each is `{ author, body, path, line }`. */
    notes: [],
  };
  const headOf = (request) => request.merged_sha ?? inRemote("rev-parse", request.source_branch);
  const pipelines = () =>
    gitlab.pipelines.map((pipeline, id) => ({ ...pipeline, id, project_id: 7, ref: "branch", web_url: origin }));

  function refuse(status, message) {
    throw Object.assign(new Error(message), { status });
  }

  function merge(request, { squash = false } = {}) {
    mergeInRemote(computer, request.target_branch, request.source_branch, { squash });
    Object.assign(request, { state: "merged", merged_sha: headOf(request), merge_when_pipeline_succeeds: false });
  }

  function present(request) {
    const sha = headOf(request);
    // As on GitLab, the last pipeline is shown until the new commit has one.
    const head_pipeline = pipelines().at(-1) ?? null;
    const passed = head_pipeline?.sha === sha && head_pipeline.status === "success";
    const open = gitlab.needsPipeline && !passed ? "ci_must_pass" : "mergeable";
    const detailed_merge_status = request.state === "opened" ? open : "not_open";
    return { ...request, sha, head_pipeline, detailed_merge_status, user: { can_merge: true } };
  }

  function mergeable(iid, { sha, squash }) {
    const request = requests[iid - 1];
    if (present(request).detailed_merge_status !== "mergeable") refuse(405, "405 Method Not Allowed");
    if (sha !== headOf(request)) refuse(409, "SHA does not match HEAD of source branch");
    if (gitlab.project.squash_option === "always" && !squash) refuse(422, "Branch cannot be merged");
    return request;
  }

  const routes = {
    "GET user": () => ({ username: "me" }),
    "GET project": () => gitlab.project,
    "GET project/merge_requests": (_, query) =>
      requests.filter((request) =>
        ["state", "source_branch", "target_branch"].every((key) => request[key] === query[key]),
      ),
    "POST project/merge_requests"(_, body) {
      if (requests.some(({ state, source_branch }) => state === "opened" && source_branch === body.source_branch))
        refuse(409, "Another open merge request already exists for this source branch");
      const web_url = `${origin}/team/apps/work/-/merge_requests/${requests.length + 1}`;
      requests.push({ ...body, web_url, state: "opened", source_project_id: 7, merge_when_pipeline_succeeds: false });
      if (/^\/close$/m.test(body.description)) requests.at(-1).state = "closed";
      return present(requests.at(-1));
    },
    "GET project/merge_requests/N": (iid) => present(requests[iid - 1]),
    "PUT project/merge_requests/N": (iid, body) => present(Object.assign(requests[iid - 1], body)),
    "PUT project/merge_requests/N/merge": (iid, body) => merge(mergeable(iid, body), body),
    "POST project/merge_trains/merge_requests/N"(iid, body) {
      if (!gitlab.project.merge_trains_enabled) refuse(400, "Failed to merge");
      mergeable(iid, body).merge_when_pipeline_succeeds = true;
    },
    "POST project/merge_requests/N/cancel_merge_when_pipeline_succeeds"(iid) {
      if (!requests[iid - 1].merge_when_pipeline_succeeds) refuse(406, "Not Acceptable");
      requests[iid - 1].merge_when_pipeline_succeeds = false;
    },
    "GET project/merge_requests/N/discussions": (_, { page }) =>
      (page === "1" ? gitlab.notes : []).map(({ author, body, path, line }, id) => {
        const state = { created_at: "then", updated_at: "then", resolvable: true, resolved: false };
        const position = { new_path: path, new_line: line };
        return { notes: [{ ...state, id, body, position, author: { username: author } }] };
      }),
    "GET project/pipelines": (_, { sha }) => pipelines().filter((pipeline) => pipeline.sha === sha),
    "GET project/pipelines/N/jobs": (id) => [{ id, name: "test", allow_failure: false }],
    "GET project/jobs/N/trace": (id) => gitlab.pipelines[id].log,
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    const path = pathname.replace("/api/v4/", "").replace(/^projects\/(7|team%2Fapps%2Fwork)\b/, "project");
    const body = await text(request);
    try {
      if (request.headers["private-token"] !== TOKEN) refuse(401, "401 Unauthorized");
      if (body && request.headers["content-type"] !== "application/json") refuse(415, "Unsupported content-type");
      const route = routes[`${request.method} ${path.replace(/\d+/, "N")}`] ?? refuse(404, "404 Not Found");
      const answer = route(Number(/\d+/.exec(path)), body ? JSON.parse(body) : Object.fromEntries(searchParams)) ?? {};
      response.setHeader("content-type", typeof answer === "string" ? "text/plain" : "application/json");
      response.end(typeof answer === "string" ? answer : JSON.stringify(answer));
    } catch ({ status = 500, message }) {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ message }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const origin = `http://${host}`;
  hostRemote(computer, "git@localhost:team/apps/work.git");
  const login = `    api_protocol: http\n    api_host: ${host}\n    token: ${TOKEN}\n`;
  const config = `check_update: false\ntelemetry: false\nhost: localhost\nhosts:\n  localhost:\n${login}`;
  writeFile(join(root, "glab", "config.yml"), config, 0o600);
  symlinkSync(findForgeProgram("glab"), join(bin, "glab"));
  env.GLAB_CONFIG_DIR = join(root, "glab");
  return gitlab;
}
