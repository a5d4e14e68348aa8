import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser, serveRelay } from "./support/cli.ts";
import { filesUnder, placesHolding } from "./support/leaks.ts";
import { need } from "./support/needs.ts";

const titles = async (user, options = undefined) =>
  (await user.json(["tasks", "list"], options)).tasks.map(({ title }) => title);

test("a solo user gains a phrase, a relay, a colleague, a second computer and a token", async () => {
  const [ann, bob, laptop, ci] = [
    newUser({ USER: "ann" }),
    newUser(),
    newUser(),
    newUser({ OPENMATES_KEYSTORE: "keychain" }),
  ];
  await ann.text(["tasks", "create", "First"]);
  expect((await ann.error(["projects", "invite"])).message).toContain("openmates relay use");
  const { phrase } = await ann.json(["recovery", "create"]);
  const { url, token: signup } = await serveRelay();
  await ann.text(["relay", "use", url, "--token", signup]);

  const { code } = await ann.json(["projects", "invite"]);
  await bob.text(["projects", "join", code, "--name", "Bob"]);
  await ann.text(["tasks", "edit", "1", "--assign", "bob"]);
  expect(await titles(bob)).toEqual(["First"]);

  await laptop.text(["login", "--recovery", "--relay", url], { input: phrase });
  expect(await titles(laptop)).toEqual(["First"]);

  const env = { OPENMATES_TOKEN: await ann.text(["tokens", "create"]) };
  await ci.text(["tasks", "create", "Second"], { env });
  expect(await titles(laptop)).toEqual(["First", "Second"]);
  expect(placesHolding(env.OPENMATES_TOKEN.trim(), filesUnder(ci.home))).toEqual([]);
}, 60_000);

test("a second owner gets in by the code that they see, and their private repository stays theirs", async () => {
  need("git");
  const [ann, bob] = [newUser({ USER: "ann" }), newUser()];
  const { url, token } = await serveRelay();
  await ann.text(["relay", "use", url, "--token", token]);
  execFileSync("git", ["init", "-q"], { cwd: bob.cwd });
  await bob.text(["tasks", "create", "Private"]);

  const { code } = await ann.json(["projects", "invite", "--role", "owner"]);
  const [shown] = /\w{4}-\w{4}-\w{4}/.exec(await bob.text(["projects", "join", code, "--name", "Bob"]));
  expect(await ann.text(["projects", "invites"])).toMatch(/owner .* Bob/);
  expect(await ann.text(["projects", "members"])).not.toContain("Bob");
  await ann.text(["projects", "admit", shown]);
  expect(await ann.text(["projects", "members"])).toMatch(/Bob +owner/);

  await bob.text(["tasks", "create", "Still private"]);
  expect([await titles(ann), await titles(bob)]).toEqual([[], ["Private", "Still private"]]);
}, 60_000);

test("a backup restores tasks and files with the phrase, and with nothing less", async () => {
  const [old, fresh, other] = [newUser(), newUser(), newUser()];
  const [file, cut] = [join(old.home, "tasks.backup"), join(old.home, "cut.backup")];
  const attachment = Buffer.alloc(2_500_000, "plans");
  writeFileSync(join(old.cwd, "plans.bin"), attachment);
  await old.text(["tasks", "create", "Quarterly-zeppelin"]);
  await old.text(["tasks", "activity", "add", "1", "--message", "See", "--attach", "plans.bin"]);
  expect((await old.error(["logout"])).message).toContain("only current copy");
  const { phrase } = await old.json(["recovery", "create"]);
  await old.text(["backup", file]);
  await old.text(["logout"]);
  expect(await titles(old)).toEqual([]);
  expect(placesHolding("Quarterly-zeppelin", { backup: readFileSync(file) })).toEqual([]);

  writeFileSync(cut, readFileSync(file).subarray(0, -1));
  expect((await fresh.error(["login", "--backup", cut], { input: phrase })).message).toContain("cut short");
  const wrong = (await other.json(["recovery", "create"])).phrase;
  expect((await fresh.error(["login", "--backup", file], { input: wrong })).message).toContain("does not open");
  await fresh.text(["login", "--backup", file], { input: phrase });
  await fresh.text(["tasks", "attachments", "get", "1", "plans.bin", "--output", "out.bin"]);
  expect([await titles(fresh), readFileSync(join(fresh.cwd, "out.bin")).equals(attachment)]).toEqual([
    ["Quarterly-zeppelin"],
    true,
  ]);
}, 60_000);

test("a backup brings back a project whose relay is gone, when told to", async () => {
  const [old, fresh] = [newUser(), newUser()];
  const file = join(old.home, "tasks.backup");
  const relay = await serveRelay();
  await old.text(["relay", "use", relay.url, "--token", relay.token]);
  await old.text(["tasks", "create", "Shared"]);
  const { phrase } = await old.json(["recovery", "create"]);
  await relay.stop();
  await old.text(["backup", file]);
  expect((await fresh.error(["login", "--backup", file], { input: phrase })).message).toContain("--local");
  await fresh.text(["login", "--backup", file, "--local"], { input: phrase });
  expect(await titles(fresh)).toEqual(["Shared"]);
}, 60_000);
