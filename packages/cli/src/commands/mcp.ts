import manifest from "../../../../package.json" with { type: "json" };
import { type Commands, fromOperations, ownCommand } from "../core/command.ts";

const RECORDING = {
  no: "Agents do not record your requests as tasks.",
  ask: "Agents ask each time before they record a request as a task.",
  always: "Agents record your requests as tasks.",
  for_now: "For this conversation, the agent records your requests as tasks.",
  unset: "You have not said whether agents record your requests as tasks. The next one will ask.",
};

export const mcpCommands: Commands = {
  mcp: ownCommand({
    description: "Serve the board to a coding agent over MCP, on stdin and stdout",
    examples: ["mcp", "mcp --project website"],
    fields: () => ({}),
    async run({ project }, cli) {
      if (cli.interactive) {
        cli.notify({ kind: "info", message: "Waiting for an MCP client. To register one: openmates setup codex" });
      }
      const { serveMcp } = await import("@openmates/host/servers/mcp");
      await serveMcp({ project, version: manifest.version });
    },
  }),
  ...fromOperations({
    "projects.recording": {
      examples: ["projects recording always", "projects recording forget"],
      print: ({ recording }) => RECORDING[recording ?? "unset"],
    },
  }),
};
