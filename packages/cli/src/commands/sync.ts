import { type Commands, fromOperation } from "../command.ts";
import { line, localTime, plural } from "../print/text.ts";

export const syncCommands: Commands = {
  sync: fromOperation("sync", {
    bare: true,
    print: ({ projects }) =>
      projects
        .flatMap(({ name, head, queued, rejected }) => [
          `${line(name)}: ${queued > 0 ? `${plural(queued, "write")} still queued` : "up to date"}, at entry ${head.split(":")[0]}`,
          ...rejected.map(
            ({ queued_at, error }) => `  Not applied, from ${localTime(queued_at)}: ${line(error.message)}`,
          ),
          ...(rejected.length > 0 ? ["  See their text with --json, and forget them with --discard-rejected."] : []),
        ])
        .join("\n"),
  }),
  verify: fromOperation("verify", {
    examples: ["verify", "verify --head 1042:9f3a…"],
    print: ({ entries, head }) => `Verified ${plural(entries, "entry", "entries")}.\nHead: ${head}`,
  }),
  "relay use": fromOperation("relay.use", {
    bare: true,
    examples: ["relay use https://relay.example.com --token TOKEN"],
    print: ({ relay, projects }) =>
      projects.length > 0
        ? `Now on ${line(relay)}: ${line(projects.join(", "))}`
        : `New projects will be on ${line(relay)}.`,
  }),
};
