import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeAgent, writeFile } from "./support/agents/index.ts";
import { newUser, PROGRAM, ROOT, start } from "./support/cli.ts";
import { COMPLETE, runnerComputer } from "./support/runner.ts";
import { scratchFolder } from "./support/scratch.ts";

const GUIDE_RELAY = "http://127.0.0.1:8471";

const read = (name) => readFileSync(join(ROOT, "docs", `guide-${name}.md`), "utf8");

/** Each command of a guide, with who types it and what it is said to print. */
function stepsOf(guide) {
  return [...guide.matchAll(/^```console\n(.*?)^```$/gms)].flatMap(([, block]) =>
    block.split(/^(?=\w*\$ )/m).map((step) => {
      const [, who, command, shown] = /^(\w*)\$ ([^\n]*)\n(.*)/s.exec(step);
      return { who, command, shown };
    }),
  );
}

/** Without what differs from run to run: spacing, dates and hashes. */
const plain = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\d/g, "DATE")
    .replace(/\b[0-9a-f]{8}\b/g, "HASH")
    .replace(/\s+/g, " ")
    .trim();

/** `…` stands for any text, and `CODE` for a word that later commands use. */
const patternOf = (shown) =>
  new RegExp(
    `^${plain(shown)
      .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
      .replace(/( ?… ?)+/g, ".*")
      .replace("CODE", "(?<CODE>\\S+)")}$`,
  );

/** Types a guide's commands, each at the computer that `computerOf` gives for its prompt. */
async function follow(guide, computerOf) {
  const bin = scratchFolder();
  writeFile(join(bin, "openmates"), `#!/bin/sh\nexec "${process.execPath}" "${PROGRAM}" "$@"\n`, 0o755);
  const words = {};
  const steps = stepsOf(guide);
  expect(steps.length).toBeGreaterThan(3);
  for (const { who, command, shown } of steps) {
    const { cwd, env } = computerOf(who);
    const fill = (text) => Object.entries(words).reduce((filled, word) => filled.replaceAll(...word), text);
    const type = (line) =>
      start("sh", ["-c", `exec ${line} 2>&1`], { cwd, env: { ...env, PATH: bin + delimiter + env.PATH } });
    if (command.endsWith("relay serve")) {
      // The guide's port may be taken here.
      const relay = type(`${command} --port 0`);
      [words[GUIDE_RELAY]] = await relay.printed(/http:\/\/[\d.]+:\d+(?=\D)/);
      [, words.TOKEN] = await relay.printed(/--token (\S+)\s/);
      expect(plain(relay.output.stdout)).toMatch(patternOf(fill(shown)));
      continue;
    }
    const { status, stdout } = await type(fill(command)).done;
    expect.soft(status, `${command}\n${stdout}`).toBe(0);
    expect.soft(plain(stdout), `${command}\n${stdout}`).toMatch(patternOf(shown));
    Object.assign(words, patternOf(shown).exec(plain(stdout))?.groups);
  }
}

test("output that differs from a guide's is noticed", () => {
  const fits = (printed) => patternOf("Due 2027-01-08\n…\nDone.").test(plain(printed));
  const outputs = ["Due  2030-02-03\nMore\nDone.\n", "Due soon\nDone.", "Due 2030-02-03\nDone. Or not."];
  expect(outputs.map(fits)).toEqual([true, false, false]);
});

describe.skipIf(process.platform === "win32")("each guide's commands print what it shows", () => {
  test("on your own", async () => {
    const user = newUser();
    await follow(read("alone"), () => user);
  });

  test("as a team", async () => {
    const computers = { relay: newUser(), owner: newUser(), member: newUser() };
    await follow(read("team"), (who) => computers[who]);
  });

  test("embedding the SDK", async () => {
    const [user, guide] = [newUser(), read("sdk")];
    mkdirSync(join(user.cwd, "node_modules"));
    symlinkSync(ROOT, join(user.cwd, "node_modules", "openmates-tasks"));
    for (const [, name, program] of guide.matchAll(/Save this as `(.*?)`:\n\n```js\n(.*?)^```$/gms))
      writeFileSync(join(user.cwd, name), program);
    await follow(guide, () => user);
  });

  describeAgent("codex", "with an agent", () => {
    test("up to a merge", async () => {
      const { folder, env, script } = await runnerComputer();
      const greets = (words) => ({ command: `echo '${words}' > GREETING.md` });
      script(greets("Hello"), COMPLETE, greets("Hello, world"), COMPLETE);
      await follow(read("agent"), () => ({ cwd: folder, env }));
    });
  });
});
