import { existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeEachAgent, runInTerminal, scratchAgents, writeFile } from "../../../test/support/agents/index.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { readSection, withoutSection, withSection } from "../../sdk/src/index.ts";
import { planRemoval, planSetup } from "../src/setup/plan.ts";
import { readToml } from "../src/setup/toml-table.ts";
import { applyChanges, changedLines } from "../src/system/file-changes.ts";
import { noteServer } from "./driver-helpers.ts";

const TOML = `# My settings\nmodel = "x"   # the best\nfuture_key = 1\n\n[mcp_servers.one]\ncommand = 'a'\n\n[mcp_servers."two"]\ncommand = "b"\n# the end\n`;
const STATE = `{\n\t"future": 1.0,\n\t"mcpServers": {\n\t\t"one": {"command":"a"},\n\t\t"two": {"command":"b"}\n\t}\n}\n`;
const SETTINGS = `{"permissions": {"allow": ["Bash(ls)"], "deny": []}}`;
const CODEX = ".codex/config.toml";

function homeWith(agent, files) {
  const home = scratchFolder();
  for (const [name, text] of Object.entries(files)) if (text !== null) writeFile(join(home, name), text);
  const read = (name) => (existsSync(join(home, name)) ? readFileSync(join(home, name), "utf8") : null);
  return { home, read, options: { agent, folder: home, env: { HOME: home } } };
}

const shapes = {
  "as typed": (text) => text,
  "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "with a BOM": (text) => `\uFEFF${text}`,
  "with no last newline": (text) => text.trimEnd(),
  "with blank lines at the end": (text) => `${text}\n\n`,
  "when empty": () => "",
  "when missing": () => null,
};

describe.each([
  ["codex", { [CODEX]: TOML, "AGENTS.md": "# Mine\n\nÉ 🚀\n" }],
  ["claude_code", { ".claude.json": STATE, ".claude/settings.json": SETTINGS, "CLAUDE.md": "# Mine\n" }],
  ["claude_code", { ".claude.json": `{"mcpServers": {}}`, ".claude/settings.json": "{ }\n", "CLAUDE.md": "\n" }],
])("setup for %s", (agent, typed) => {
  test.each(Object.keys(shapes))("only adds, changes nothing twice, and removes exactly, %s", (shape) => {
    const files = Object.fromEntries(Object.entries(typed).map(([name, text]) => [name, shapes[shape](text)]));
    const { options, read } = homeWith(agent, files);
    const expectOriginals = () => expect(Object.keys(files).map(read)).toEqual(Object.values(files));

    const { changes } = planSetup(options);
    expectOriginals();
    expect(planRemoval(options).changes).toEqual([]);
    applyChanges(changes);
    for (const [name, text] of Object.entries(files)) {
      const [before, after] = [text ?? "", read(name)];
      let kept = 0;
      while (kept < before.length && before[kept] === after[kept]) kept++;
      expect(after.endsWith(before.slice(kept))).toBe(true);
      expect(after).toContain("openmates");
      if (before.includes("\r\n")) expect(after).not.toMatch(/[^\r]\n/);
      if (name.endsWith(".json")) expect(JSON.parse(after.replace("\uFEFF", ""))).toBeTypeOf("object");
    }
    expect(planSetup(options).changes).toEqual([]);
    applyChanges(planRemoval(options).changes);
    expectOriginals();
  });
});

test.each([
  ["codex", CODEX, 'a = 1\nmodel = "x', "syntax error on line 2"],
  ["codex", CODEX, 'mcp_servers = { one = { command = "a" } }\n', "cannot take [mcp_servers.openmates]"],
  ["codex", "AGENTS.md", "<!-- openmates:tasks:start -->\nMy own text\n", "needs one"],
  ["codex", "AGENTS.md", Buffer.from("\uFEFFMine", "utf16le"), "not UTF-8"],
  ["claude_code", ".claude.json", '{\n"a": 1,\n}', "syntax error on line 3"],
  ["claude_code", ".claude/settings.json", '{"permissions": {"allow": "all"}}', "array at permissions.allow"],
])("%s: an unusable %s is named, with the cause", (agent, name, text, cause) => {
  const { options, home } = homeWith(agent, { [name]: text });
  expect(() => planSetup(options)).toThrow(join(home, name));
  expect(() => planSetup(options)).toThrow(cause);
});

test("a server of the same name that the user added is left alone", () => {
  const { options } = homeWith("codex", { [CODEX]: '[mcp_servers.openmates]\ncommand = "mine"\n' });
  for (const { changes, notes } of [planSetup(options), planRemoval(options)]) {
    expect(changes.filter(({ path }) => path.endsWith(CODEX))).toEqual([]);
    expect(notes).toHaveLength(1);
  }
});

test("what the user adds later survives a new command and a removal", () => {
  const { options, home, read } = homeWith("codex", { [CODEX]: TOML });
  applyChanges(planSetup(options).changes);
  writeFile(
    join(home, CODEX),
    `${read(CODEX).replace('args = ["mcp"]', "$&\nstartup_timeout_sec = 9")}\n[tui]\nx = 1\n`,
  );
  const command = 'C:\\my "tools"\\$&';
  const { changes } = planSetup({ ...options, server: { command, args: ["mcp"] } });
  expect(changedLines(changes[0])).toEqual({
    removed: ["…openmates…"],
    added: [`…${JSON.stringify(command).slice(1, -1)}…`],
  });
  applyChanges(changes);
  expect(readToml(read(CODEX), ["mcp_servers", "openmates"])).toMatchObject({ command, startup_timeout_sec: 9 });
  applyChanges(planRemoval(options).changes);
  expect(read(CODEX)).toBe(`${TOML}\n[tui]\nx = 1\n`);
});

test.skipIf(IS_WINDOWS)("links and modes are kept, and a file edited after the plan stops every write", () => {
  const { options, home, read } = homeWith("claude_code", { "AGENTS.md": "Mine\n" });
  symlinkSync("AGENTS.md", join(home, "CLAUDE.md"));
  writeFile(join(home, ".claude.json"), STATE, 0o600);
  const stale = planSetup(options);
  writeFile(join(home, "AGENTS.md"), "Newer\n");
  expect(() => applyChanges(stale.changes)).toThrow("has just changed");
  expect(read(".claude.json")).toBe(STATE);

  applyChanges(planSetup(options).changes);
  expect(lstatSync(join(home, "CLAUDE.md")).isSymbolicLink()).toBe(true);
  expect(read("AGENTS.md")).toMatch(/^Newer\n\n<!-- openmates:tasks:start/);
  expect(statSync(join(home, ".claude.json")).mode & 0o777).toBe(0o600);
});

test("any two sections read back, and come out in either order to leave the original", () => {
  const textOf = (...units) => fc.string({ unit: fc.constantFrom("a", " ", "\n", "$&", "<!-- x -->", "🚀", ...units) });
  fc.assert(
    fc.property(fc.option(textOf("\r\n")), textOf(), textOf(), fc.boolean(), (original, one, two, flip) => {
      const both = withSection(withSection(withSection(original, "tasks", "old"), "memory", two), "tasks", one);
      expect([readSection(both, "tasks"), readSection(both, "memory")]).toEqual([one, two]);
      const [first, second] = flip ? ["tasks", "memory"] : ["memory", "tasks"];
      expect(withoutSection(withoutSection(both, first), second)).toBe(original);
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(() => withSection("", "memory", "a\n<!-- openmates:memory:end -->\nb")).toThrow("cannot hold");
});

describeEachAgent("after setup", (agent) => {
  test("it reads the instructions and calls a write tool with its default permissions", async () => {
    const { root, folder, env, model } = await scratchAgents();
    applyChanges(planSetup({ agent, folder, env, server: noteServer(root) }).changes);
    // A first step gives the server time to start, as a real model's thinking does.
    model.script({ command: "sleep 1" }, { server: "openmates", tool: "note", input: { text: "written" } });
    const [command, ...args] = agent === "codex" ? ["codex", "exec", "Go"] : ["claude", "-p", "Go"];

    expect(await runInTerminal(command, args, { env, cwd: folder }).exited).toBe(0);
    expect(model.requests[0].raw).toContain("Claim a task before you work on it");
    expect(readFileSync(join(root, "notes"), "utf8")).toBe("written");
  });
});
