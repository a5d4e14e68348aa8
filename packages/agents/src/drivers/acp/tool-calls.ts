import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import { isInside } from "../../sandbox/paths.ts";
import type { StepEvent } from "../driver.ts";
import type { PreparedRun } from "../turns.ts";

const ShellInput = z.object({ command: z.string() });
const McpOrigin = z.object({ "gemini-cli": z.object({ mcp: z.object({ server_name: z.string() }) }) });
const CHANGES = ["edit", "delete", "move"];
/** Files that make git or an agent run something. */
const CONFIGURATION = /^\.(git|gemini|cursor|claude|codex|env|mcp\.json)$/i;

export function describeCall({ kind, title, rawInput }: ToolCallUpdate): Pick<StepEvent, "kind" | "title"> {
  if (kind === "execute")
    return { kind: "command", title: ShellInput.safeParse(rawInput).data?.command ?? title ?? "" };
  return { kind: CHANGES.includes(kind ?? "") ? "edit" : "tool", title: title ?? "" };
}

export function outputOf({ content }: ToolCallUpdate): string {
  return (content ?? [])
    .flatMap((item) => (item.type === "content" && item.content.type === "text" ? item.content.text : []))
    .join("\n");
}

/** Where a write to `path` would land. Null behind a link to nothing, which could lead anywhere. */
function writeTarget(path: string): string | null {
  if (existsSync(path)) return realpathSync.native(path);
  const above = writeTarget(dirname(path));
  if (above === null || lstatSync(above, { throwIfNoEntry: false })?.isDirectory() === false) return null;
  return lstatSync(path, { throwIfNoEntry: false }) ? null : join(above, basename(path));
}

/** What needs no person: the board's tools and files in the run's folder. Commands always need one. */
export function judgeCall(
  call: ToolCallUpdate,
  { folder, deniedPaths, mcpServer, readOnly }: PreparedRun,
): "allow" | "deny" | "ask" {
  if (mcpServer && McpOrigin.safeParse(call._meta).data?.["gemini-cli"].mcp.server_name === mcpServer.name)
    return "allow";
  const diffs = (call.content ?? []).filter((item) => item.type === "diff");
  const named = [...(call.locations ?? []), ...diffs].map(({ path }) => path);
  const paths = named.map((path) => writeTarget(resolve(folder, path)));
  if (paths.some((path) => path !== null && isInside(path, ...deniedPaths))) return "deny";
  const isOrdinary = (path: string | null): boolean =>
    path !== null &&
    isInside(path, folder) &&
    !relative(folder, path)
      .split(sep)
      .some((name) => CONFIGURATION.test(name));
  // After a link, `..` leads somewhere else than it reads.
  const inFolder = paths.length > 0 && paths.every(isOrdinary) && !named.some((path) => path.split(sep).includes(".."));
  if (inFolder && (call.kind === "read" || call.kind === "search")) return "allow";
  if (readOnly) return "deny";
  return inFolder && call.kind === "edit" ? "allow" : "ask";
}
