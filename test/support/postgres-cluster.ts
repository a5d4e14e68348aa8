import { execFile, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./free-port.ts";

const run = promisify(execFile);
const DEBIAN_ROOT = "/usr/lib/postgresql";
const PROGRAMS = ["initdb", "postgres", "pg_ctl", "psql", "pg_dump"];

/** The folder of the newest installed server, if there is one and a user to run it as. */
export function postgresPrograms() {
  const versions = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...versions.map((version) => join(DEBIAN_ROOT, version, "bin")),
    ...(process.env.PATH?.split(delimiter) ?? []),
  ];
  if (process.getuid?.() === 0 && spawnSync("id", ["postgres"]).status !== 0) return undefined;
  return folders.find((folder) => PROGRAMS.every((program) => existsSync(join(folder, program))));
}

/** Postgres refuses to run as root. */
export async function serverUser(): Promise<{ uid?: number; gid?: number }> {
  if (process.getuid?.() !== 0) return {};
  const id = async (flag: string) => Number((await run("id", [flag, "postgres"])).stdout);
  return { uid: await id("-u"), gid: await id("-g") };
}

/** A throwaway server on loopback. `durable` syncs to disk as a real one does, for timing. */
export async function startCluster({ durable = false } = {}) {
  const programs = postgresPrograms();
  if (!programs)
    throw new Error("This needs the Postgres server: its programs on PATH and, for root, the user postgres.");
  const folder = mkdtempSync(join(tmpdir(), "openmates-postgres-"));
  const [user, port, password] = [await serverUser(), await freePort(), randomUUID()];
  if (user.uid && user.gid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { LC_ALL: "C" }, maxBuffer: 2 ** 30 };
  const call = async (program: string, ...args: string[]) => (await run(join(programs, program), args, options)).stdout;
  const control = (...args: string[]) => call("pg_ctl", "--pgdata=data", "--log=log", "--wait", ...args);
  const urlOf = (database: string) => `postgres://postgres:${password}@127.0.0.1:${port}/${database}`;
  const query = async (url: string, sql: string) =>
    (await call("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, url)).trim();

  writeFileSync(join(folder, "password"), password, { mode: 0o644 });
  await call("initdb", "--pgdata=data", "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256", "-EUTF8", "-N");
  const settings = `listen_addresses='127.0.0.1'\nport=${port}\nunix_socket_directories=''\nfsync=${durable}\n`;
  writeFileSync(join(folder, "data/postgresql.conf"), settings, { flag: "a" });
  await control("start");

  let databases = 0;
  return {
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `relay_${++databases}`;
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** What psql prints for `sql`: a line for each row, with `|` between columns. */
    query,
    dump: (url: string) => call("pg_dump", url),
    /** Turns TLS on with this certificate, and turns away every connection without it. */
    async requireTls({ cert, key }: { cert: string; key: string }) {
      const hba = "hostssl all all 127.0.0.1/32 scram-sha-256";
      for (const [name, text] of Object.entries({ "server.crt": cert, "server.key": key, "pg_hba.conf": hba })) {
        writeFileSync(join(folder, "data", name), text, { mode: 0o600 });
        if (user.uid && user.gid) chownSync(join(folder, "data", name), user.uid, user.gid);
      }
      writeFileSync(join(folder, "data/postgresql.conf"), "ssl=on\n", { flag: "a" });
      await control("restart");
    },
    /** `immediate` is a crash, followed by recovery. */
    restart: (mode = "fast") => control("restart", `--mode=${mode}`),
    async stop() {
      await control("stop", "--mode=immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
