import { join } from "node:path";
import type { Command, Commands } from "../../packages/cli/src/core/command.ts";
import { loadAllOperations } from "../../packages/cli/src/core/operation-table.ts";
import { flagsOf } from "../../packages/cli/src/input/flags.ts";
import { commandName } from "../../packages/web/src/shared/command-line.ts";
import { type Running, requestsServed, scratchFolder, start } from "../harness.ts";
import type { Case, Values } from "./case.ts";
import { CASES } from "./cases/all.ts";
import { initialize } from "./mcp.ts";
import { type Row, rowOf, type Timer, timed } from "./row.ts";
import { type Scene, TEXT } from "./scene.ts";

/** How many requests each command last made to a relay over HTTP. */
export const roundTrips = new Map<string, number>();

/** What each command last printed. */
export const outputs = new Map<string, string>();

export async function loadCommands(): Promise<Commands> {
  await loadAllOperations();
  return (await import("../../packages/cli/src/commands/all.ts")).allCommands;
}

/** What a person would type for `values`. */
function wordsFor(command: Command, values: Values): string[] {
  const [flags, positional] = [flagsOf(command), command.args ?? []];
  const listed = (field: string): string[] => [values[field] ?? []].flat().map(String);
  const named = Object.keys(values)
    .filter((field) => !positional.includes(field))
    .flatMap((field) => {
      const name = flags.find((flag) => flag.field === field)?.name ?? field;
      return values[field] === true ? `--${name}` : listed(field).map((value) => `--${name}=${value}`);
    });
  return [...named, "--", ...positional.flatMap(listed)];
}

function wholeRun(name: string, command: Command, own: Case): Timer {
  return async ({ scene: { relay }, computer, input, until }) => {
    const words = wordsFor(command, own.command?.(input) ?? input);
    await computer.close();
    const before = relay && (await requestsServed(relay));
    const running = start(computer.command(...name.split(" "), ...words));
    running.stdin.end();
    await (until ? Promise.race([running.ended, until]) : running.ended);
    const ms = performance.now() - running.started;
    if (until) await running.stop();
    else if (relay) roundTrips.set(name, (await requestsServed(relay)) - (before as number));
    outputs.set(name, running.printed());
    return ms;
  };
}

function server(name: string, flags: () => string[], time: (running: Running, scene: Scene) => Promise<number>): Row {
  return {
    name,
    job: "fixed",
    async turn(scene) {
      await scene.owner.close();
      const running = start(scene.owner.command(...name.split(" "), ...flags()));
      return time(running, scene).finally(running.stop);
    },
  };
}

const untilReady = (ready: (running: Running) => Promise<unknown>) => (running: Running) =>
  ready(running).then(() => performance.now() - running.started);
const listening = untilReady(({ prints }) => prints(/http:\/\//));

/** Commands with no operation. A server is timed until it is ready, and `watch` from a write to its line. */
const OWN_ROWS: Row[] = [
  server("mcp", () => [], untilReady(initialize)),
  server("ui", () => ["--port", "0", "--no-open"], listening),
  server("relay serve", () => ["--port", "0", "--database", join(scratchFolder(), "relay.db")], listening),
  server(
    "app build",
    () => [scratchFolder()],
    async ({ ended, started, printed }) => {
      await ended;
      outputs.set("app build", printed());
      return performance.now() - started;
    },
  ),
  server(
    "tasks watch",
    () => [],
    async ({ prints }, scene) => {
      const [{ tasks }] = await Promise.all([scene.owner.client(), prints(/Watching/)]);
      return timed(() => Promise.all([prints(/[A-Z]-\d/), tasks.activity.add(scene.seededTask(), { message: TEXT })]));
    },
  ),
];

/** Further commands that call an operation. */
const SHORT_FORMS: Record<string, string> = {
  "tasks.create": "tasks add",
  "tasks.list": "tasks ls",
  "tasks.activity.add": "tasks comment",
};

/** Whole runs of the built CLI. */
export async function cliRows(): Promise<Row[]> {
  const commands = await loadCommands();
  const rows = Object.entries(CASES).flatMap(([operation, own]) => {
    const names = [commandName(operation), SHORT_FORMS[operation] ?? []].flat();
    return names.flatMap((name) =>
      commands[name] ? rowOf(name, operation, own, wholeRun(name, commands[name], own)) : [],
    );
  });
  return [...OWN_ROWS, ...rows];
}
