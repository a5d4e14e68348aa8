import { join } from "node:path";
import { onTestFinished } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { runnerComputer } from "../../../test/support/runner.ts";
import { admit } from "../../../test/support/team.ts";
import { scriptedComputer } from "./scripted-computer.ts";

/** A preview command. It serves the file `page` until its input ends, and its process names its folder. */
export const SERVER = `"${process.execPath}" -e 'process.stdin.on("end", process.exit).resume(); http.createServer((_, reply) => reply.end(fs.readFileSync("page"))).listen(process.env.PORT, "localhost")' "$PWD"`;

/** A `scriptedComputer` with a reviewer at it, by default with no remote. */
export async function reviewComputer(options = {}) {
  const computer = await scriptedComputer({ remote: false, ...options });
  const { git } = computer;
  let tasks = 0;
  return Object.assign(computer, {
    handIn: (script: string) => computer.submitted(String(++tasks), script),
    /** Commits a file as a reviewer would, by default on TASK-1's branch. */
    amend(path: string, content: string, checkout = computer.worktree("TASK-1")) {
      writeFile(join(checkout, path), content);
      git("-C", checkout, "add", path);
      git("-C", checkout, "commit", "--author", "Reviewer <reviewer@example.com>", "-m", `Mend ${path}`);
    },
  });
}

/** Alice's computer has a runner up. Bob is a member whom she does not trust. */
export async function reviewTeam() {
  const relay = await serveRelay();
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  const [alice, bob] = [await reviewComputer({ name: "alice" }), await runnerComputer({ name: "bob" })];
  await alice.client.relay.use(relay.url, { token: relay.token });
  await admit(alice, bob);
  await bob.client.projects.link((await bob.client.projects.list()).projects.at(-1).project_id);
  await alice.serve();
  return { alice, bob };
}
