import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksPrograms, SANDBOX } from "../../../test/support/needs.ts";
import { pathOf } from "../../automation/src/diff.ts";
import { withoutColours } from "../src/system/colours.ts";
import { reviewComputer, reviewTeam } from "./review-computer.ts";

test.each([
  ["a/plain b/plain", "plain"],
  ["a/x b/y z b/x b/y z", "x b/y z"],
  ['"a/caf\\303\\251 \\346\\227\\245.md" "b/caf\\303\\251 \\346\\227\\245.md"', "café 日.md"],
  ['"a/é\\t\\"\\\\303" "b/é\\t\\"\\\\303"', 'é\t"\\303'],
  ["a/no prefix a/no prefix", "a/no prefix"],
])("the header %s names its file", (names, path) => {
  expect(pathOf(`diff --git ${names}\n`)).toBe(path);
});

test("colour codes go, wherever the text is cut", () => {
  const text = "\x1b[1;38;5;46m✓\x1b[0m [32m \x1b[2K\x1b]8;;file:///a.ts\x1b\\a.ts\x1b]8;;\x07\x1b(B\x1b[m\n";
  for (let cut = 0; cut <= text.length; cut++) {
    let plain = "";
    const write = withoutColours((piece) => {
      plain += piece;
    });
    write(text.slice(0, cut));
    write(text.slice(cut));
    expect(plain).toBe("✓ [32m a.ts\n");
  }
});

describe.skipIf(lacksPrograms("git", ...SANDBOX))("comments on lines", { timeout: 60_000 }, () => {
  test("they are sealed, name their commit, file and line, and go to the agent with the send-back", async () => {
    const computer = await reviewComputer();
    const { client, cli } = computer;
    computer.commit("café menu.txt", "one\ntwo\nthree\n");
    await client.runner.configure({ check: "printf '\\033[32mgreen\\033[0m\\n'" });
    const { commit, check } = await computer.handIn("printf 'one\\ndeux\\nthree\\n' > 'café menu.txt'");
    expect(await cli("tasks", "review", "1", "--diff")).toContain("+++ b/café menu.txt");
    expect(check.output).toBe("green");
    expect((await client.runs.logs("1")).text).toContain("\ngreen\n");

    expect(await cli("tasks", "annotate", "1", "./cafe\u0301 menu.txt:2", "--message", "Capitalise it")).toContain(
      "> deux",
    );
    const removed = await client.tasks.annotate("1", "café menu.txt:2", { message: "Keep it", removed: true });
    expect(removed).toMatchObject({ commit, path: "café menu.txt", line: 2, removed: true, code: "two" });
    const slip = await client.tasks.annotate("1", "café menu.txt:1", { message: "A slip" });
    await client.tasks.activity.delete("1", slip.entry_id);
    expect(await cli("tasks", "review", "1")).toMatch(/2 comments on lines.*\ncafé menu.txt:2 {2}Tester\n {2}> deux/);
    const refusals = {
      "café menu.txt:9": "It has 1-3.",
      "other.txt:1": "no file other.txt",
      "café menu.txt": "PATH:LINE",
    };
    for (const [place, cause] of Object.entries(refusals))
      await expect(client.tasks.annotate("1", place, { message: "No" })).rejects.toThrow(cause);
    const stale = client.tasks.annotate("1", "café menu.txt:2", { message: "No", commit: "0".repeat(12) });
    await expect(stale).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
    const stored = readdirSync(join(computer.root, "state"), { recursive: true, withFileTypes: true });
    for (const file of stored.filter((entry) => entry.isFile()))
      expect(readFileSync(join(file.parentPath, file.name), "latin1")).not.toMatch(/Capitalise|menu\.txt/);

    await client.tasks.reject("1", { message: "Nearly" });
    await expect(client.tasks.annotate("1", "café menu.txt:2", { message: "Late" })).rejects.toThrow(
      "awaits no review",
    );
    await client.tasks.run("1");
    for (const part of [commit.slice(0, 12), "café menu.txt:2", "deux", "Capitalise it", "removed line", "Nearly"])
      expect(computer.lastPrompt()).toContain(part);
    expect(computer.lastPrompt()).not.toContain("A slip");
  });

  test("an untrusted member's comment waits for consent, though the owner sends the work back", async () => {
    const { alice, bob } = await reviewTeam();
    await alice.handIn("echo bonjour > hello");
    await bob.client.tasks.annotate("1", "hello:1", { message: "Bob's idea" });
    expect((await alice.client.tasks.review("1")).line_comments).toMatchObject([{ author: "bob", is_mine: false }]);
    await alice.client.tasks.reject("1", { message: "See the comments" });
    const { approval } = await alice.reaches("1", "needs_approval");
    expect(approval.texts).toMatchObject([{ text: expect.stringMatching(/hello:1.*Bob's idea/s) }]);
    expect(alice.lastPrompt()).not.toContain("Bob's idea");
    await alice.client.runs.approve("1", { hash: approval.hash });
    await alice.reaches("1", "succeeded");
    expect(alice.lastPrompt()).toContain("Bob's idea");
  });
});
