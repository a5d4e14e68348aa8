import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openClient } from "../packages/host/src/index.ts";
import { newUser, serveRelay } from "./support/cli.ts";
import { need } from "./support/needs.ts";
import { until } from "./support/runner.ts";

test("a runner admits an unattended newcomer, whose mention then reaches a watching inbox as text", async () => {
  need("git");
  const [relay, alice, bob] = [await serveRelay(), newUser({ USER: "alice" }), newUser({ USER: "bob" })];
  const [own, other] = [await openClient(alice), await openClient(bob)];
  onTestFinished(() => Promise.all([own.close(), other.close(), relay.stop()]).then(() => {}));
  await own.tasks.create({ title: "$(touch hacked)" });
  await own.relay.use(relay.url, { token: relay.token });
  execFileSync("git", ["init", "-q"], { cwd: alice.cwd });
  await own.runner.configure({ folder: alice.cwd });
  const runner = alice.start(["runner", "start"]);
  onTestFinished(() => runner.stop());
  await runner.printed(/is up/);

  const { code } = await own.projects.invite({ unattended: true });
  await until(async () => (await other.projects.join(code)).project);

  const log = join(alice.home, "notified");
  const notify = `printf '%s|%s|%s\\n' "$OPENMATES_EVENT" "$OPENMATES_TITLE" "$OPENMATES_MESSAGE" >> ${log}`;
  await other.tasks.activity.add("1", { message: "Here before the watch" });
  const watcher = alice.start(["inbox", "--watch", "--notify", notify]);
  onTestFinished(() => watcher.stop());
  await watcher.printed(/comment +default/);
  await other.tasks.activity.add("1", { message: "@alice `look`" });
  await watcher.printed(/mention +default +TASK-1/);
  await until(() => existsSync(log) && readFileSync(log, "utf8"));
  expect(readFileSync(log, "utf8")).toBe("mention|$(touch hacked)|bob: @alice `look`\n");
  expect(existsSync(join(alice.cwd, "hacked"))).toBe(false);
});
