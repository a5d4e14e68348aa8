import { fail, flag, hasCode, suggest } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type Values } from "../core/command.ts";
import { readSecret, secretFile } from "../input/secrets.ts";
import { bridgeText, listText, proposalText, statusText, syncText } from "../print/bridges.ts";
import { line, plural } from "../terminal/text.ts";

const SECRETS_FROM_FILES = {
  hidden: ["token", "webhookSecret"],
  placeholders: { token: "--token-file -", webhookSecret: "--webhook-secret-file FILE" },
  fields: () => ({ tokenFile: secretFile("the token"), webhookSecretFile: secretFile("the webhook's signing secret") }),
};

async function readSecrets({ tokenFile, webhookSecretFile, ...values }: Values, cli: Cli): Promise<Values> {
  const token = await readSecret(cli, tokenFile, "Token (not shown)");
  return { ...values, token, webhookSecret: await readSecret(cli, webhookSecretFile, "Signing secret (not shown)") };
}

/** A card's reviewer has only its pull request to read. With `wanted` undefined, it asks. */
async function offerPublishing(wanted: unknown, { project }: Values, cli: Cli): Promise<void> {
  if ((await cli.call("runner.configure", { project })).settings.publish) return;
  const question =
    "Open a pull request as soon as an agent hands in its work? That pushes unreviewed work, with its title and summary unencrypted.";
  if (wanted ?? (await cli.confirm(question))) await cli.call("runner.configure", { project, publish: true });
  else {
    const message = "Cards get their pull request only once the work is approved.";
    const input = { publish: true, project: cli.projectName };
    cli.notify({ kind: "info", message, ...suggest("To have it for the review", "runner.configure", input) });
  }
}

export const bridgeCommands = fromOperations({
  "bridges.add": {
    ...SECRETS_FROM_FILES,
    examples: ["bridges add linear ENG", 'bridges add notion "Tasks" --map todo=Ready --token-file - --yes'],
    fields: () => ({
      yes: flag("Add it without asking"),
      publish: flag("Also turn on runner configure --publish, so that cards in review have a pull request"),
      ...SECRETS_FROM_FILES.fields(),
    }),
    async run({ yes, publish, ...values }, cli) {
      const input = await readSecrets(values, cli);
      const propose = () => cli.call("bridges.add", { ...input, dryRun: !yes || input.dryRun });
      const proposal = await propose().catch(async (error) => {
        if (!hasCode(error, "NOT_CONFIGURED") || !cli.interactive) throw error;
        input.token = await cli.askSecret("Token (not shown)");
        return propose();
      });
      if (input.dryRun) return proposal;
      if (yes) return offerPublishing(publish ?? false, values, cli).then(() => proposal);
      if (!cli.interactive)
        fail("USAGE", `${proposalText(proposal)}\n\nNothing was added. To agree, repeat this with --yes.`);
      cli.print(`${proposalText(proposal)}\n`);
      if (await cli.confirm("Add this bridge?")) {
        const added = await cli.call("bridges.add", input);
        await offerPublishing(publish, values, cli);
        return added;
      }
      cli.print("Nothing was added. To change the statuses, use --map STATUS=NAME.");
      return undefined;
    },
    print(added, cli, { yes }) {
      if (added.dry_run) return proposalText(added);
      const next =
        `Added ${line(added.bridge.name)}. Keep it in step with "${cli.command("runner.start")}" or "${cli.command("bridges.start")}". ` +
        `Its text waits for "${cli.command("runs.approve")}", unless you run: ${cli.command("bridges.trust", { name: added.bridge.name })}`;
      return yes ? `${proposalText(added)}\n\n${next}` : next;
    },
  },
  "bridges.configure": {
    ...SECRETS_FROM_FILES,
    examples: ["bridges configure eng --approve", "bridges configure eng --token-file -"],
    run: async (values, cli) => cli.call("bridges.configure", await readSecrets(values, cli)),
    print: ({ bridge }, cli) => bridgeText(bridge, cli),
  },
  "bridges.list": { print: listText },
  "bridges.status": { print: statusText },
  "bridges.sync": {
    examples: ["bridges sync", "bridges sync eng --dry-run"],
    exitStatus: ({ ok }) => (ok ? 0 : 1),
    print: syncText,
  },
  "bridges.start": {
    async run(values, cli) {
      const { bridges } = await cli.call("bridges.list", {});
      const signal = cli.interruption();
      cli.notify({ kind: "info", message: `Keeping ${plural(bridges.length, "bridge")} in step. Stop with Ctrl-C.` });
      return cli.call("bridges.start", values, { signal });
    },
    print: () => "",
  },
  "bridges.publish": {
    examples: ["bridges publish TASK-12 --to eng"],
    print: ({ bridge, published }) => `The next sync of ${line(bridge)} sends ${plural(published.length, "task")}.`,
  },
  "bridges.trust": {
    examples: ["bridges trust eng", "bridges trust eng --author ada@example.com"],
    print: ({ bridge }, cli) => bridgeText(bridge, cli),
  },
  "bridges.untrust": { print: ({ bridge }, cli) => bridgeText(bridge, cli) },
  "bridges.remove": {
    print: ({ removed }) => `Removed ${line(removed)} and erased its token. Its tasks and cards stay.`,
  },
});
