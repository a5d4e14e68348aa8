import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { KEY_FROM_FILE, readSecret } from "../input/secrets.ts";
import { table } from "../terminal/table.ts";
import { details, line } from "../terminal/text.ts";

const CONFINEMENT = {
  sandbox: "its own sandbox",
  files: "a sandbox for files, with the network open",
  prompts: "no sandbox, only its permission prompts",
  none: "nothing: it can do all that you can",
  cloud: "Cursor's machines, which see the task",
};

const NO_FOLDER =
  "only the worktree. If it keeps settings or a login in a folder, it may not start without: --writable PATH";

function agentText({ agent }: OutputOf<"agents.configure">, cli: Cli): string {
  return details([
    ["Agent", agent.name],
    [
      "Command",
      agent.command && line(agent.command.map((word) => (/^\S+$/.test(word) ? word : `"${word}"`)).join(" ")),
    ],
    ["Secrets", line(agent.env.join(", "))],
    ["Writable", agent.writable.map(line).join("\n") || (agent.command && agent.confinement === "files" && NO_FOLDER)],
    ["Address", agent.url && line(agent.url)],
    ["Held in by", CONFINEMENT[agent.confinement]],
    ["Ready", agent.problem ? `no. ${cli.explain({ message: agent.problem, next: agent.next })}` : "yes"],
  ]);
}

export const furtherAgentCommands = fromOperations({
  "agents.list": {
    async print({ agents }, cli) {
      const rows = await table(cli.out, agents, [
        { heading: "AGENT", text: ({ agent }) => agent.replace("_", "-") },
        { heading: "READY", text: ({ ready }) => (ready ? "yes" : "no") },
        { heading: "HELD IN BY", text: ({ confinement }) => CONFINEMENT[confinement], least: 20 },
      ]);
      return [
        rows,
        "",
        ...agents.flatMap(({ name, problem: message, next }) =>
          message ? `${name}: ${cli.explain({ message, next })}` : [],
        ),
      ].join("\n");
    },
  },
  "agents.configure": {
    ...KEY_FROM_FILE,
    args: ["agent", "command"],
    placeholders: { ...KEY_FROM_FILE.placeholders, command: "-- PROGRAM ARGUMENTS" },
    examples: [
      "agents configure acp --writable ~/.local/share/goose -- goose acp",
      "agents configure command --env OPENAI_API_KEY -- aider --yes-always --message-file {prompt_file}",
      "agents configure cursor-cloud --api-key-file -",
    ],
    run: async ({ apiKeyFile, ...values }, cli) =>
      cli.call("agents.configure", { ...values, apiKey: await readSecret(cli, apiKeyFile) }),
    print: agentText,
  },
  "agents.remove": { print: ({ agent }) => `${agent.name} is no longer set up on this computer.` },
  "agents.enable": { print: agentText },
  "agents.disable": { print: ({ agent }) => `${agent.name} is off in this project.` },
});
