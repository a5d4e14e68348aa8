import { against, type BenchOptions, median, newUserEnv, printTable, scratchFolder, serveRelay } from "./harness.ts";
import { cloneOf, gitIn, newRemote, scriptedRunner, writeFiles } from "./scripted-runner.ts";

const FILES = 10_000;
const SINGLES = 3;

/** The check is `true`, so all of the time is the queue's own, the check's sandbox included. */
async function measure(relay: { url: string; token: string } | undefined, count: number): Promise<string[]> {
  const paths = Array.from({ length: FILES }, (_, file) => `src/${file % 100}/${file}.txt`);
  const remote = newRemote(Object.fromEntries(paths.map((path) => [path, `${path}\n`.repeat(100)])));
  const scripts = scratchFolder();
  const { client } = await scriptedRunner(newUserEnv(), { remote, scripts, check: "true" });
  if (relay) await client.relay.use(relay.url, { token: relay.token });
  const ids: string[] = [];
  for (const path of paths.slice(0, count + SINGLES + 1)) {
    const id = (await client.tasks.create({ title: `Change ${path}` })).short_id as string;
    writeFiles(scripts, { [id]: `echo changed >> ${path}\n` });
    await client.tasks.run(id);
    ids.push(id);
  }
  // So that none of them is a fast-forward.
  const { git } = cloneOf(remote);
  git("commit", "--quiet", "--allow-empty", "-m", "Move the base");
  git("push", "--quiet");
  async function secondsEach(some: string[]): Promise<number> {
    const start = performance.now();
    await client.tasks.approve(some);
    return (performance.now() - start) / 1000 / some.length;
  }
  const first = await secondsEach(ids.splice(-1));
  const together = await secondsEach(ids.slice(SINGLES));
  const alone: number[] = [];
  for (const id of ids.slice(0, SINGLES)) alone.push(await secondsEach([id]));
  await client.close();
  const landed = Number(gitIn(remote)("rev-list", "--first-parent", "--merges", "--count", "main"));
  if (landed !== ids.length + 1) throw new Error(`${landed} of ${ids.length + 1} tasks landed.`);
  return [against(together, 1, " s"), against(median(alone), 1, " s"), `${first.toFixed(2)} s`];
}

export async function benchLanding({ runs }: BenchOptions): Promise<void> {
  const relay = await serveRelay();
  const rows = [
    ["embedded", ...(await measure(undefined, runs))],
    ["over HTTP", ...(await measure(relay, runs))],
  ];
  await relay.stop();
  printTable(
    "The landing queue, among 10,000 files",
    ["relay", `each of ${runs} approved together`, "one approved alone", "the first, which makes the checkout"],
    rows,
  );
}
