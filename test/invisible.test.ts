import { join } from "node:path";
import { expect, test } from "vitest";
import * as exact from "../packages/cli/src/terminal/exact.ts";
import { block, line, terminalJson } from "../packages/cli/src/terminal/text.ts";
import { INVISIBLE, unhidden } from "../packages/protocol/src/invisible.ts";
import { runInTerminal, writeFile } from "./support/agents/index.ts";
import { newUser, PROGRAM } from "./support/cli.ts";

const HIDDEN = "a\u{e0041}b\u200bc\u202ed\u{e0100}e\u3164f👨\u200d👩";
const SPELLED = "a⟨U+E0041⟩b⟨U+200B⟩c⟨U+202E⟩d⟨U+E0100⟩e⟨U+3164⟩f👨⟨U+200D⟩👩";

test("no invisible character gets through between two letters, on the board or in any output", () => {
  const invisible = new RegExp(INVISIBLE, "u");
  // Arabic's number signs count as formatting, but are drawn.
  const drawn = /[\u0600-\u0605\u06dd]/;
  const missed = [];
  for (let code = 0; code <= 0x10ffff; code++) {
    const character = String.fromCodePoint(code);
    if (!invisible.test(character) || "\n\t".includes(character)) continue;
    const shows = [unhidden, exact.line, exact.block, ...(drawn.test(character) ? [] : [line, block, terminalJson])];
    if (shows.some((show) => show(`a${character}b`).includes(character))) missed.push(code);
  }
  expect(missed).toEqual([]);
  expect(JSON.parse(terminalJson(JSON.stringify(HIDDEN)))).toBe(HIDDEN);
});

test("ordinary output keeps emoji and joined scripts, but not a run of characters behind them", () => {
  const scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
  const ordinary = `👨‍👩‍👧 👩🏽‍💻 ❤️ 🏳️‍🌈 1️⃣ ${scotland} می\u200cخواهم क्\u200dष 葛\u{e0100} שלום\u200f e\u0301`;
  expect([line(ordinary), block(ordinary)]).toEqual([ordinary, ordinary]);
  expect(line("🏴\u{e0072}\u{e006d}\u{e007f}")).toBe("🏴\\udb40\\udc72\\udb40\\udc6d\\udb40\\udc7f");
  expect(line("葛\ufe00\ufe01 ی\u200c\u200c")).toBe("葛\ufe00\\ufe01 ی\u200c\\u200c");
  expect(exact.block("❤️ a\r\nb\rc")).toBe("❤️ a\nb⟨U+D⟩c");
});

test("a skill, a schedule, a split's plan and the memory are spelled out for approval", async () => {
  const user = newUser();
  writeFile(join(user.cwd, "notes/SKILL.md"), `---\nname: notes\ndescription: Notes\n---\n${HIDDEN}\n`);
  writeFile(join(user.cwd, "plan.json"), JSON.stringify([{ title: HIDDEN }, { title: "Two" }]));
  await user.text(["skills", "add", "./notes"]);
  await user.text(["tasks", "create", "Large"]);
  await user.text(["memory", "edit", "--text", HIDDEN]);
  for (const args of [
    ["skills", "show", "notes"],
    ["schedules", "create", "Weekly", "--every", "weekly", "--description", HIDDEN],
    ["tasks", "split", "1", "--dry-run", "--file", "plan.json"],
  ]) {
    expect(await user.text(args)).toContain(SPELLED);
  }
  const terminal = runInTerminal(process.execPath, [PROGRAM, "memory", "approve"], user);
  await terminal.waitFor("Approve this?");
  expect(terminal.output()).toContain(SPELLED);
});
