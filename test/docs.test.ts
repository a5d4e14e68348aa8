import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadAllOperations } from "../packages/cli/src/core/operation-table.ts";
import { flagsOf, GLOBAL_FLAGS } from "../packages/cli/src/input/flags.ts";
import { newUser, ROOT, start, succeeded } from "./support/cli.ts";

await loadAllOperations();
const { allCommands } = await import("../packages/cli/src/commands/all.ts");

const MANUAL = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const PAGES = ["README.md", "CONTRIBUTING.md", "SECURITY.md", ...MANUAL];
const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms;

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const prose = (page) => read(page).replace(FENCED, "");
const blocks = (page, language) =>
  [...read(page).matchAll(FENCED)].filter((match) => match[1] === language).map((match) => match[2]);
const lines = (block) => block.replaceAll("\\\n", " ").trim().split("\n");

describe("links", () => {
  const linksOf = (page) =>
    [
      ...prose(page)
        .replace(/`[^`]*`/g, "code")
        .matchAll(/\]\(([^)\s]+)\)/g),
    ]
      .map((match) => match[1])
      .filter((link) => !/^\w+:/.test(link));
  const anchorsOf = (page) =>
    [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  function resolves(page, link) {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
  }

  test("a missing page or heading is noticed", () => {
    const links = ["docs/cli.md#the-state-folder", "docs/cli.md#no-such-heading", "docs/no-such-page.md"];
    expect(links.map((link) => resolves("README.md", link))).toEqual([true, false, false]);
  });

  test.each(PAGES)("every link and anchor in %s resolves", (page) => {
    expect(linksOf(page).filter((link) => !resolves(page, link))).toEqual([]);
  });

  test("the README's table lists every page", () => {
    const table = read("README.md").split("\n## Docs\n")[1];
    expect(MANUAL.filter((page) => !table.includes(`](${page})`))).toEqual([]);
  });
});

describe("commands", () => {
  const names = [...Object.keys(allCommands), "completion"];
  const groups = new Set(names.filter((name) => name.includes(" ")).map((name) => name.split(" ")[0]));

  /** What a page shows after `openmates`, and spans such as `runs list` that leave the program's name out. */
  function shownIn(page) {
    const spans = [...prose(page).matchAll(/`([^`]+)`/g)].map((match) => match[1].replaceAll("\n", " "));
    const named = [...blocks(page, "sh").flatMap(lines), ...spans].flatMap(
      (text) => text.match(/(?<=(?:^(?:\w+=\S+ )?|[|&] |\()(?:openmates|npm start --) ).*/)?.[0] ?? [],
    );
    return [...named, ...spans.filter((span) => / [a-z]/.test(span) && groups.has(span.split(" ")[0]))];
  }

  /** The command and flags in `typed` that the program does not have. */
  function unknownIn(typed) {
    const words = typed
      .replace(/"[^"]*"|'[^']*'/g, "TEXT")
      .replace(/ (?:[#|>&]|-- ).*/, "")
      .split(/[\s[\]()]+/);
    const name = [3, 2, 1].map((length) => words.slice(0, length).join(" ")).find((start) => names.includes(start));
    const path = words.filter((word) => word !== "--help").join(" ");
    if (!name) return names.some((known) => path === "" || known.startsWith(`${path} `)) ? [] : [typed];
    const flags = [...(allCommands[name] ? flagsOf(allCommands[name]) : []), ...GLOBAL_FLAGS];
    const known = flags.flatMap(({ name, type }) => (type === "boolean" ? [name, `no-${name}`] : [name]));
    const used = words.flatMap((word) => word.match(/^--([a-z-]+)/)?.[1] ?? []);
    return used.filter((flag) => !known.includes(flag)).map((flag) => `${name} --${flag}`);
  }

  test("a missing command or flag is noticed", () => {
    expect(shownIn("docs/cli.md")).toContain("tasks list --label bug");
    expect(unknownIn("tasks list --label bug")).toEqual([]);
    expect(unknownIn("tasks list --colour red")).toEqual(["tasks list --colour"]);
    expect(unknownIn("tasks enumerate")).toEqual(["tasks enumerate"]);
  });

  test.each(PAGES)("every command and flag that %s shows exists", (page) => {
    expect(shownIn(page).flatMap(unknownIn)).toEqual([]);
  });

  test("their reference is what `npm run reference` writes", async () => {
    const { commandReference } = await import("../packages/cli/src/help/reference.ts");
    expect(read("docs/commands.md")).toBe(commandReference());
  });

  test("every command and flag exists in the examples that --help shows", () => {
    const examples = Object.values(allCommands).flatMap((command) => command.examples ?? []);
    expect(examples.flatMap(unknownIn)).toEqual([]);
  });
});

describe.skipIf(process.platform === "win32")("the README, as typed", () => {
  test("its commands create a task, comment on it and finish it", async () => {
    const { env } = newUser({ npm_config_update_notifier: "false" });
    // `npm test` is what runs this file. install.test.ts covers the set-up of a fresh clone.
    const commands = blocks("README.md", "sh")
      .flatMap(lines)
      .filter((command) => command !== "npm test");
    let printed = "";
    for (const command of commands) printed = succeeded(await start("sh", ["-c", command], { cwd: ROOT, env }).done);
    expect(printed).toMatch(/created.*The API behaviour is verified\..*done/is);
  });

  test("its program runs, on the same board as the command line", async () => {
    const user = newUser();
    mkdirSync(join(user.cwd, "node_modules"));
    symlinkSync(ROOT, join(user.cwd, "node_modules", "openmates-tasks"));
    writeFileSync(join(user.cwd, "program.mjs"), blocks("README.md", "js")[0]);
    succeeded(await start(process.execPath, ["program.mjs"], user).done);
    const { entries } = await user.json(["tasks", "activity", "list", "TASK-1"]);
    expect(entries.at(-1).message).toBe("Verified.");
  });
});
