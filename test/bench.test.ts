import { afterAll, expect, test, vi } from "vitest";
import { NO_ACTION } from "../bench/every/board/project-actions.ts";
import { ACTIONS, boardRows } from "../bench/every/board/rows.ts";
import { CASES, UNTIMED } from "../bench/every/cases/all.ts";
import { cliRows, loadCommands } from "../bench/every/cli.ts";
import { outgrowsJob, runGrid } from "../bench/every/grid.ts";
import { mcpRows, mcpServer, request } from "../bench/every/mcp.ts";
import { Scene } from "../bench/every/scene.ts";
import { sdkRows } from "../bench/every/sdk.ts";
import { cleanUp } from "../bench/harness.ts";
import { operations } from "../packages/host/src/index.ts";
import { commandName } from "../packages/web/src/shared/command-line.ts";
import { EXPOSED } from "../packages/web/src/shared/exposed.ts";
import { lacksChromium, launchChromium } from "./support/chromium.ts";
import { need } from "./support/needs.ts";

afterAll(cleanUp);
vi.spyOn(console, "log").mockImplementation(() => {});

const names = (rows) => rows.map(({ name }) => name);
const measure = async (row, scene) => ({ ms: await row.turn(scene) });
const runOnce = (rows, relay) => {
  need("git", "ps");
  return runGrid({ title: "", rows, sizes: [10], relays: [relay], measure, noiseMs: 0 });
};

test("every operation, command and MCP tool has a case in the benchmark", async () => {
  need("git", "ps");
  const scene = await Scene.open("embedded", 10);
  const { tools } = await request(await mcpServer(scene), "tools/list", {});
  await scene.close();
  const untimed = Object.keys(UNTIMED);

  expect([...Object.keys(CASES), ...untimed].sort()).toEqual(Object.keys(operations).sort());
  expect([...names(await cliRows()), ...untimed.map(commandName)].sort()).toEqual(
    Object.keys(await loadCommands()).sort(),
  );
  expect(names(mcpRows()).sort()).toEqual(names(tools).sort());
});

// output.test.ts runs them through the CLI, on the HTTP relay.
test.each([
  ["SDK", "embedded", sdkRows],
  ["MCP", "embedded", mcpRows],
])("the cases run through the %s on the %s relay", { timeout: 300_000 }, async (_, relay, rows) => {
  await expect(runOnce(await rows(), relay)).resolves.toBeUndefined();
});

test("whatever the board can change has an action in the benchmark", () => {
  const covered = [...Object.values(ACTIONS).map(({ calls }) => calls), ...Object.keys(NO_ACTION)];
  const changes = EXPOSED.filter((name) => operations[name].access !== "read");
  expect(changes.filter((name) => !covered.includes(name))).toEqual([]);
});

test.skipIf(lacksChromium())("the board's actions run", { timeout: 600_000 }, async () => {
  await expect(runOnce(boardRows(await launchChromium()), "embedded")).resolves.toBeUndefined();
});

test("a row that fails fails the run", async () => {
  const turn = async ({ owner }) => (await owner.client()).tasks.show("11");
  await expect(runOnce([{ name: "missing", job: "task", turn }], "embedded")).rejects.toThrow(/missing.*11/);
});

test("growth is judged by the job", () => {
  const grows = (job, ms) => outgrowsJob({ job }, { size: 10_000, ms: 10 }, { size: 100_000, ms }, 3);
  expect([grows("task", 12), grows("fixed", 20), grows("rows", 100), grows("project", 200)]).toEqual([
    false,
    true,
    false,
    true,
  ]);
});
