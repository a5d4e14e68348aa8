import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/scratch.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { cursorLogin } from "../src/drivers/acp/cursor-login.ts";
import { isInside } from "../src/sandbox/paths.ts";
import { parsePorts, seatbelt } from "../src/sandbox/seatbelt.ts";

const USER_TMP = "/private/var/folders/ab/cdef/T";
const SCRATCH = `${USER_TMP}/openmates-0123456789ab`;

function parse(profile) {
  const open = [[]];
  for (const [token] of profile.matchAll(/[()]|"(?:\\.|[^"\\])*"|[^\s()]+/g)) {
    if (token === "(") open.push([]);
    else if (token === ")") open.at(-2).push(open.pop());
    else open.at(-1).push(token.startsWith('"') ? JSON.parse(token) : token);
  }
  expect(open).toHaveLength(1);
  return open[0];
}

/** A model of how macOS reads a profile: the last rule that matches holds. It is not the real sandbox. */
function sandboxOf(policy, inUse) {
  const [, profile, , ...variables] = seatbelt(policy, SCRATCH, inUse);
  const matches = ([kind, value, more], subject) => {
    if (kind === "subpath") return isInside(subject, value);
    if (kind === "literal" || kind === "global-name") return subject === value;
    if (kind === "regex") return new RegExp(value).test(subject);
    if (kind === "sysctl-name-prefix") return subject.startsWith(value);
    if (value === "unix-socket") return matches(more, subject);
    return value === "ip" && new RegExp(`^${more.replaceAll("*", "[^/]+")}$`).test(subject);
  };
  const rules = parse(profile).slice(1);
  const allows = (operation) => (subject) =>
    rules.findLast(([, ...rest]) => {
      const filters = rest.filter(Array.isArray);
      const names = rest.filter((name) => typeof name === "string");
      const applies = names.some((name) => name === "default" || operation.startsWith(name.replace("*", "")));
      return applies && (filters.length === 0 || filters.some((filter) => matches(filter, subject)));
    })[0] === "allow";
  const only = (operation, allowed, refused) =>
    expect([...allowed, ...refused].filter(allows(operation)), operation).toEqual(allowed);
  return { only, variables };
}

function policyOf(more = {}) {
  const home = scratchFolder();
  const repository = join(home, 'my "app"');
  const folder = join(repository, ".worktrees/1");
  mkdirSync(folder, { recursive: true });
  const denied = [join(folder, "config/.env"), "/private/tmp/data/state", "/opt/openmates-spare-keys"];
  const view = { hidden: [home], shown: [repository, "/private/tmp/other-repository"], denied, links: [] };
  const frozen = [join(folder, ".git")];
  const policy = { folder, view, writable: [folder], frozen, sockets: [], network: false, ...more };
  return { home, repository, folder, denied, policy };
}

describe.skipIf(IS_WINDOWS)("the macOS profile", () => {
  test.each([false, true])("hides what it must, and opens the temporary folders (network: %s)", (network) => {
    const { home, repository, folder, denied, policy } = policyOf({ network });
    const { only, variables } = sandboxOf(policy);
    const secret = [
      ...denied,
      join(home, "notes"),
      join(home, "Library/Keychains/login.keychain-db"),
      `${USER_TMP}/openmates-ffffffffffff/prompt.md`,
      "/private/tmp/nix-shell.a1/openmates-ffffffffffff/prompt.md",
      "/Volumes/fast/tmp/openmates-ffffffffffff/prompt.md",
      `${USER_TMP}/claude-501/another-run/output`,
      "/private/tmp/claude-501/another-run/output",
      "/dev/ttys001",
    ];
    only("file-read-data", [join(repository, "a"), `${SCRATCH}/a`, "/usr/bin/git"], secret);
    const outside = [join(repository, "a"), join(folder, ".git"), "/private/tmp/other-repository/.git/config"];
    const others = [`${USER_TMP}/xcrun_db`, "/private/tmp/com.apple.launchd.x/Listeners", "/usr/local/bin/a"];
    const writable = [join(folder, "a"), `${SCRATCH}/a`, "/private/tmp/a", "/dev/null"];
    only("file-write-data", writable, [...secret, ...outside, ...others]);
    only("file-write-unlink", [join(folder, "a")], [join(folder, "config"), "/private/tmp/data"]);
    const keychain = ["com.apple.SecurityServer", "com.apple.securityd.xpc"];
    only("mach-lookup", ["com.apple.bsd.dirhelper"], [...keychain, "com.apple.pasteboard.1"]);
    only("sysctl-read", ["hw.ncpu", "kern.osrelease"], ["kern.procargs2"]);
    only("appleevent-send", [], ["com.apple.Terminal"]);
    expect(variables).toEqual([`TMPDIR=${SCRATCH}`, `DIRHELPER_USER_DIR_SUFFIX=${basename(SCRATCH)}`]);
  });

  test("lets a test reach its own servers and the named ports, but not this computer's other ones", () => {
    const inUse = parsePorts(`Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50000        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
udp4       0      0  *.53                   *.*
udp4       0      0  *.*                    *.*`);
    expect(inUse).toEqual([5432, 6379, 8080, 53]);
    const { policy, folder } = policyOf({ ports: { reach: [5432], own: 4000 } });
    const local = (...ports) => ports.map((port) => `localhost:${port}`);
    const { only } = sandboxOf(policy, inUse);
    only("network-bind", [...local(3000), join(folder, "a.sock")], ["/private/tmp/a.sock"]);
    only("network-outbound", local(3000, 4000, 5432), [
      ...local(6379, 8080, 53),
      "elsewhere:443",
      "/private/tmp/a.sock",
    ]);
    sandboxOf(policy, parsePorts("")).only("network-outbound", local(4000, 5432), local(3000, 6379));
    sandboxOf(policyOf().policy).only("network-outbound", [], local(3000));
    const open = sandboxOf(policyOf({ network: true, sockets: ["/a/mcp.sock"] }).policy);
    open.only("network-outbound", ["elsewhere:443", "/a/mcp.sock"], ["/private/var/run/docker.sock"]);
  });

  test("is no bar to Cursor's login, which is read outside it", async () => {
    const env = { PATH: scratchFolder() };
    expect(await cursorLogin(env, "darwin")).toEqual({ AGENT_CLI_CREDENTIAL_STORE: "file" });
    const script = '[ "$*" = "find-generic-password -s cursor-access-token -a cursor-user -w" ] && echo token';
    writeFile(join(env.PATH, "security"), `#!/bin/sh\n${script}\n`, 0o755);
    const inMemory = { AGENT_CLI_CREDENTIAL_STORE: "memory" };
    expect(await cursorLogin(env, "darwin")).toEqual({ ...inMemory, CURSOR_AUTH_TOKEN: "token" });
    expect(await cursorLogin({ ...env, CURSOR_API_KEY: "key" }, "darwin")).toEqual(inMemory);
    expect(await cursorLogin({ ...env, AGENT_CLI_CREDENTIAL_STORE: "file" }, "darwin")).toEqual({});
    expect(await cursorLogin(env, "linux")).toEqual({});
  });
});
