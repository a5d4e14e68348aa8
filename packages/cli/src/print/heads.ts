import { HEAD_STATES, RELAY_HEADS, WHY_WAITING } from "@openmates/web/shared/heads";
import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import { table } from "../terminal/table.ts";
import { line, lines, localTime } from "../terminal/text.ts";

export async function headsText(
  { head, removal, devices, relay }: OutputOf<"projects.heads">,
  cli: Cli,
): Promise<string> {
  const isOpen = devices.some(({ state }) => state !== "confirmed");
  const who = removal && `${removal.kind === "device" ? "a device of " : ""}${line(removal.name)}`;
  return lines(
    removal
      ? `The last removal was of ${who}, at entry ${removal.entry} (${localTime(removal.removed_at)}).`
      : "Nobody has been removed.",
    await table(cli.out, devices, [
      { heading: "NAME", text: ({ name, current }) => (current ? `${name} (here)` : name), least: 20 },
      { heading: "ACCOUNT", text: ({ account_id }) => account_id.slice(0, 8) },
      { heading: "DEVICE", text: ({ device_id }) => device_id.slice(0, 8) },
      { heading: "ENTRY", text: ({ entry }) => String(entry ?? "") },
      { heading: "SIGNED", text: ({ signed_at }) => (signed_at === null ? "" : localTime(signed_at)) },
      { heading: "STATE", text: ({ state }) => (removal || state === "disputed" ? HEAD_STATES[state] : "") },
    ]),
    RELAY_HEADS[relay],
    devices.some(({ state }) => state === "waiting") && WHY_WAITING,
    isOpen && `To find out, have them run:\n  ${cli.command("verify", { head })}`,
  );
}

/** What follows the news of a removal. */
export function unconfirmedText(unconfirmed: string[], cli: Cli): string | false {
  return (
    unconfirmed.length > 0 &&
    `Yet to confirm it: ${line(unconfirmed.join(", "))}. Their devices do so by themselves. To see who has: ${cli.command("projects.heads")}`
  );
}
