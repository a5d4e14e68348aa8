import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "./free-port.ts";
import { lacks } from "./needs.ts";
import { serverUser } from "./postgres-cluster.ts";

const PROGRAM = [...(process.env.PATH?.split(delimiter) ?? []), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find(existsSync);

/** For `describe.skipIf`. */
export const lacksPgBouncer = lacks("PgBouncer", PROGRAM !== undefined);

/** Puts PgBouncer in front of a database until the test ends, and returns the pooled URL. */
export async function pooled(database, settings) {
  const url = new URL(database);
  const folder = mkdtempSync(join(tmpdir(), "openmates-pgbouncer-"));
  chmodSync(folder, 0o755);
  const port = await freePort();
  const all = { listen_addr: "127.0.0.1", listen_port: port, unix_socket_dir: "", auth_file: "users", ...settings };
  const lines = Object.entries({ auth_type: "scram-sha-256", ...all }).map(([name, value]) => `${name} = ${value}`);
  const config = ["[databases]", `* = host=${url.hostname} port=${url.port}`, "[pgbouncer]", ...lines];
  writeFileSync(join(folder, "config"), config.join("\n"), { mode: 0o644 });
  writeFileSync(join(folder, "users"), `"${url.username}" "${url.password}"\n`, { mode: 0o644 });
  const child = spawn(PROGRAM, ["config"], {
    cwd: folder,
    ...(await serverUser()),
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true });
  });
  let log = "";
  await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      log += chunk;
      if (log.includes("process up")) resolve(undefined);
    });
    exited.then(() => reject(new Error(log)));
  });
  url.port = String(port);
  return url.href;
}
