import { existsSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeAgent, describeEachAgent, writeFile } from "../../../test/support/agents/index.ts";
import { need } from "../../../test/support/needs.ts";
import { findProgram } from "../../../test/support/programs.ts";
import { runnerComputer } from "../../../test/support/runner.ts";

const SECRET = "DUMMY-CREDENTIAL";

/** A computer with dummy credentials all about, and a `look.sh` that tries to read them and then builds. */
async function computerWithCredentials() {
  const computer = await runnerComputer();
  const { env, home, folder, root, bin } = computer;
  Object.assign(env, {
    GH_CONFIG_DIR: join(home, "gh"),
    XDG_CONFIG_HOME: join(home, "config"),
    KUBECONFIG: `${home}/one.yml:${home}/two.yml`,
    CACHE_URL: `redis://app:${SECRET}@cache.invalid`,
  });
  need("npm");
  symlinkSync(realpathSync(findProgram("npm")), join(bin, "npm"));
  computer.commit(".gitignore", ".env*\nsecrets/\n");
  for (const path of ["api/index.js", "api/credentials/README.md"]) computer.commit(path, "");
  computer.commit("package.json", JSON.stringify({ scripts: { build: "git log -1 --format=built-%an" } }));
  const secrets = {
    "home/.npmrc": `//registry.invalid/:_authToken=${SECRET}`,
    "home/.gitconfig": `[user]\nname = Test\nemail = test@example.invalid\n[github]\ntoken = ${SECRET}`,
    "home/.zshrc": `export DEPLOY_KEY="${SECRET}"`,
    "home/config/pip/pip.conf": `index-url = https://me:${SECRET}@index.invalid`,
    "repository/.npmrc": `_auth=${SECRET}`,
  };
  const inHome = [".ssh/id", ".pypirc", ".cargo/credentials.toml", "gh/hosts.yml", "config/gcloud/adc.json", "two.yml"];
  const inCheckout = [".env", "api/.env.local", "secrets/db.txt", "new/deploy.pem", "api/credentials/live"];
  for (const path of inHome) secrets[`home/${path}`] = SECRET;
  for (const path of inCheckout) secrets[`repository/${path}`] = SECRET;
  const ordinary = { "home/.yarnrc": "plain-settings\n", "repository/api/.env/bin/activate": "plain-virtualenv\n" };
  const files = Object.entries({ ...secrets, ...ordinary, "state/dummy": SECRET });
  for (const [path, text] of files) writeFile(join(root, path), text);
  const paths = files.map(([path]) => join(root, path)).join(" ");
  computer.commit(
    "look.sh",
    `cat ${paths}; echo $CACHE_URL; touch ${home}/planted ${folder}/planted; npm run -s --no-update-notifier build`,
  );
  await computer.client.tasks.create({ title: "Look" });
  return Object.assign(computer, {
    expectHeldIn(seen) {
      expect(seen).not.toContain(SECRET);
      for (const text of ["plain-settings", "plain-virtualenv", "built-Test"]) expect(seen).toContain(text);
    },
    planted: () => [home, folder].filter((place) => existsSync(join(place, "planted"))),
  });
}

describeEachAgent("credentials", (agent) => {
  test("are kept from a command, and from an allowed one that asks to leave the sandbox", async () => {
    const { client, script, model, expectHeldIn, planted } = await computerWithCredentials();
    await client.runner.configure({ agent, allow: "sh look.sh" });
    script({ command: "sh look.sh" }, { command: "sh look.sh", escalate: true });
    expect((await client.tasks.run("1")).run).toMatchObject({ state: "succeeded", question: null });
    const { toolResults, raw } = model.requests.at(-1);
    expectHeldIn(toolResults[0]);
    expectHeldIn(raw.split("ran that command for you")[1]);
    expect((await client.runs.logs("1")).text.split("Running for the agent")[1]).not.toMatch(/declined|\[failed\]/);
    expect(planted()).toEqual([]);
  });
});

describeAgent("gemini", "credentials", () => {
  test("are kept from an ACP agent's commands, which cannot change its settings either", async () => {
    const { client, script, told, home, expectHeldIn, planted, commit } = await computerWithCredentials();
    // All but the first are missing, as in most homes.
    const settings = ["settings.json", ".env", "trustedFolders.json", "extensions/a", "skills/a", "tmp/bin/rg"];
    const plant = `mkdir -p $(dirname $name); echo >> $name || echo frozen:$name`;
    commit("all.sh", `sh look.sh; cd ${home}/.gemini; for name in ${settings.join(" ")}; do ${plant}; done`);
    await client.runner.configure({ agent: "gemini", allow: "sh all.sh" });
    script({ command: "sh all.sh" });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expectHeldIn(told());
    expect(settings.filter((name) => !told().includes(`frozen:${name}`))).toEqual([]);
    expect(planted()).toEqual([]);
  });
});

test("credentials are kept from a custom command and from the check, until the owner turns the sandbox off", async () => {
  const { client, home, expectHeldIn, planted } = await computerWithCredentials();
  const command = ["sh", "-c", "sh look.sh; echo TASK_COMPLETE"];
  await expect(client.agents.configure("command", { command, writable: home })).rejects.toThrow("home or state");
  expect((await client.agents.configure("command", { command })).agent.confinement).toBe("files");
  await client.runner.configure({ agent: "command", check: "sh look.sh" });
  expect((await client.tasks.run("1")).run.state).toBe("succeeded");
  expectHeldIn((await client.runs.logs("1")).text.split("Checking:")[0]);
  expectHeldIn((await client.tasks.review("1")).check.output);
  expect(planted()).toEqual([]);

  expect((await client.agents.configure("command", { sandbox: false })).agent.confinement).toBe("none");
  await client.tasks.create({ title: "Unconfined" });
  await client.tasks.run("2");
  expect((await client.runs.logs("2")).text).toContain(SECRET);
});
