import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { writeFile } from "./agents/index.ts";
import { findForgeProgram } from "./forge-programs.ts";
import { TOOLS_PATH } from "./programs.ts";

export const PASSWORD = "scripted-password";

/** A port that was free a moment ago. */
export async function closedPort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** All that would reach the network is off, and whatever is left goes to a proxy that is not there. */
const settings = (folder, port, nowhere) => `
WORK_PATH = ${folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$50
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[proxy]
PROXY_ENABLED = true
PROXY_URL = ${nowhere}
PROXY_HOSTS = **
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Error
`;

/** Starts a real Gitea on loopback, with the administrator `owner` and the further `users`. */
export async function startGitea(...users: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "openmates-gitea-"));
  const [port, nowhere] = [await closedPort(), `http://127.0.0.1:${await closedPort()}`];
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, "app.ini");
  writeFile(config, settings(folder, port, nowhere));
  const env = { PATH: TOOLS_PATH, HOME: folder, USER: "git", HTTP_PROXY: nowhere, HTTPS_PROXY: nowhere };
  const program = findForgeProgram("gitea");
  const run = (...args: string[]) => execFileSync(program, ["--config", config, ...args], { env, cwd: folder });
  run("migrate");
  const account = ["--username=owner", `--password=${PASSWORD}`, "--email=owner@example.invalid"];
  run("admin", "user", "create", "--admin", ...account, "--must-change-password=false");
  const server = spawn(program, ["--config", config, "web"], { env, cwd: folder, stdio: "ignore" });
  const ended = once(server, "exit");
  async function stop() {
    server.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async function api(user: string, call: string, body = undefined) {
    const [method, path] = call.split(" ");
    const headers = { authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${call}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  /** Plays a runner of Gitea Actions: takes the repository's next job, and ends it with that result and log. */
  async function runJob(repository: string, result: "SUCCESS" | "FAILURE", content: string) {
    const headers = { "content-type": "application/json" };
    async function call(method: string, body) {
      const address = `${url}/api/actions/runner.v1.RunnerService/${method}`;
      const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${method}: ${await response.text()}`);
      return response.json();
    }
    const { token } = await api("owner", `POST repos/${repository}/actions/runners/registration-token`);
    const { runner } = await call("Register", { name: "scripted", token, version: "1", labels: ["scripted"] });
    Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
    const { id } = await vi.waitUntil(async () => (await call("FetchTask", {})).task, {
      timeout: 20_000,
      interval: 200,
    });
    const time = new Date().toISOString();
    await call("UpdateLog", { taskId: id, index: 0, rows: [{ time, content }], noMore: true });
    await call("UpdateTask", { state: { id, result: `RESULT_${result}`, stoppedAt: time } });
  }

  try {
    await vi.waitFor(() => api("owner", "GET version"), { timeout: 60_000, interval: 100 });
    for (const username of users) {
      const account = { username, password: PASSWORD, email: `${username}@example.invalid` };
      await api("owner", "POST admin/users", { ...account, must_change_password: false });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, api, runJob, stop };
}
