import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { writeFile } from "./scratch.ts";

export const CLOUD_KEY = "key_0123456789abcdef";
const USAGE = { inputTokens: 10, outputTokens: 5, cacheReadTokens: 100, cacheWriteTokens: 1 };
export const HOSTED = "https://git.example.invalid/team/app";

/**
 * Cursor's Cloud Agents API (v1) on loopback, and an `origin` for the scratch repository that both sides push to.
 * A run takes the next of `work`: `{ file, result, status, held }`. A request takes the first of `faults` that matches.
 */
export async function startCursorCloud({ root, env, git }) {
  const remote = join(root, "origin.git");
  git("init", "--bare", remote);
  git("remote", "add", "origin", `${HOSTED}.git`);
  git("config", `url.${remote}.insteadOf`, `${HOSTED}.git`);
  git("push", "origin", "HEAD");

  const cloud = { url: "", agents: new Map(), runs: [], requests: [], work: [], faults: [] };
  const refuse = (status, code, message = code) => [status, { error: { code, message } }];
  const isActive = (run) => run.status === "CREATING" || run.status === "RUNNING";

  function begin(agent, { prompt }) {
    const run = { id: `run-${cloud.runs.length + 1}`, agentId: agent.id, status: "CREATING" };
    agent.latestRunId = run.id;
    cloud.runs.push({ ...run, prompt: prompt.text, work: cloud.work.shift() ?? {} });
    return run;
  }

  function advance(run, agent) {
    if (run.status === "CREATING") run.status = "RUNNING";
    else if (run.status === "RUNNING" && !run.work.held) {
      const { file, result = "Done.", status = "FINISHED" } = run.work;
      if (file) {
        const clone = join(root, run.id);
        git("clone", "--branch", agent.repos[0].startingRef, remote, clone);
        writeFile(join(clone, file), run.id);
        for (const args of [["add", "-A"], ["commit", "-m", "Work"], ["push"]])
          execFileSync("git", args, { cwd: clone, env, stdio: "pipe" });
      }
      Object.assign(run, { status, result });
    }
    return { id: run.id, agentId: agent.id, status: run.status, result: run.result };
  }

  function answer(method, path, body) {
    const [agentId, noun, runId, verb] = path.split("?")[0].split("/").slice(3);
    if (method === "POST" && !agentId) {
      const valid = body.prompt?.text && /^bc-[0-9a-f-]{36}$/.test(body.agentId) && body.repos?.[0]?.url === HOSTED;
      if (!valid) return refuse(400, "validation_error");
      if (cloud.agents.has(body.agentId)) return refuse(409, "agent_id_conflict");
      const agent = { ...body, id: body.agentId };
      cloud.agents.set(agent.id, agent);
      const run = begin(agent, body);
      return [201, { agent, run }];
    }
    const agent = cloud.agents.get(agentId);
    if (!agent) return refuse(404, "agent_not_found");
    if (!noun) return [200, agent];
    if (noun === "usage") return [200, { runs: [{ id: path.split("runId=")[1], usage: USAGE }] }];
    if (!runId) {
      const busy = cloud.runs.some((run) => run.agentId === agentId && isActive(run));
      return busy ? refuse(409, "agent_busy") : [201, { run: begin(agent, body) }];
    }
    const run = cloud.runs.find(({ id }) => id === runId);
    if (verb !== "cancel") return [200, advance(run, agent)];
    if (!isActive(run)) return refuse(409, "run_not_cancellable");
    run.status = "CANCELLED";
    return [200, { id: run.id }];
  }

  const server = createServer(async (request, response) => {
    const call = `${request.method} ${request.url}`;
    const body = JSON.parse((await text(request)) || "{}");
    cloud.requests.push(call);
    const at = cloud.faults.findIndex(({ on }) => on.test(call));
    const [fault = {}] = at < 0 ? [] : cloud.faults.splice(at, 1);
    const key = atob(request.headers.authorization.slice("Basic ".length));
    let reply = key === `${CLOUD_KEY}:` ? undefined : refuse(401, "unauthorized", `Invalid API key ${key}`);
    reply ??= fault.status ? refuse(fault.status, "scripted_fault") : answer(request.method, request.url, body);
    if (fault.loseReply) response.destroy();
    else response.writeHead(reply[0], fault.headers).end(JSON.stringify(reply[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  cloud.url = `http://127.0.0.1:${server.address().port}`;
  return cloud;
}
