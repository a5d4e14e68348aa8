import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { start } from "./cli.ts";
import { lacks } from "./needs.ts";
import { findProgram } from "./programs.ts";
import { scratchFolder } from "./scratch.ts";

/** Debian keeps it off an ordinary user's PATH. */
const NGINX = findProgram("nginx") ?? "/usr/sbin/nginx";

/** For `describe.skipIf`. */
export const lacksNginx = () => lacks("nginx", existsSync(NGINX));

export async function closedPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Runs nginx on loopback until the test file ends, with its defaults but for `locations`. Returns its address. */
export async function serveNginx(locations: Record<string, string>) {
  const folder = scratchFolder();
  const port = await closedPort();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${join(folder, name)};`,
  );
  const blocks = Object.entries(locations).map(([name, directives]) => `location /${name}/ { ${directives} }`);
  const config = join(folder, "nginx.conf");
  writeFileSync(
    config,
    `daemon off; master_process off; pid ${join(folder, "pid")}; error_log stderr; events {}
    http { access_log off; ${temporary.join(" ")} server { listen 127.0.0.1:${port}; ${blocks.join("\n")} } }`,
  );
  const { child, output } = start(NGINX, ["-p", folder, "-c", config], { env: {} });
  // It writes this file once it listens.
  while (!existsSync(join(folder, "pid"))) {
    if (child.exitCode !== null) throw new Error(`nginx did not start:\n${output.stderr}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  return `http://127.0.0.1:${port}`;
}
