import { once } from "node:events";
import { count, flag, optional } from "@openmates/host";
import * as z from "zod/mini";
import { type Commands, ownCommand } from "../core/command.ts";
import { lines } from "../terminal/text.ts";

const DEFAULT_PORT = 8471;

function greeting(url: string, madeToken: string | undefined): string {
  return lines(
    `Listening on ${url}`,
    madeToken && `Sign-up token, shown only this once: ${madeToken}`,
    madeToken && `To move your projects here, run: openmates relay use ${url} --token ${madeToken}`,
  );
}

export const relayServeCommands: Commands = {
  "relay serve": ownCommand({
    description: "Run a relay that several computers can share",
    examples: ["relay serve", "relay serve --port 9000 --database postgres://openmates@localhost/openmates"],
    fields: () => ({
      port: optional(z.int().check(z.gte(0), z.lte(65_535)), `The port (default ${DEFAULT_PORT}; 0 picks a free one)`),
      host: optional(z.string().check(z.minLength(1)), "The address to listen on (default 127.0.0.1)"),
      database: optional(z.string(), "A SQLite file or postgres:// URL (default DATABASE_URL, or the state folder)"),
      quotaMib: count("The most that one project may store, in MiB (default 10240)"),
      verbose: flag("Log every request"),
    }),
    async run({ port = DEFAULT_PORT, host, database, quotaMib, verbose }, cli) {
      const { serveRelay } = await import("@openmates/host/servers/relay");
      const { url, madeToken, close } = await serveRelay({
        port,
        host,
        database,
        quotaBytes: quotaMib && quotaMib * 2 ** 20,
        log(record) {
          if (record.level === "debug" && !verbose) return;
          cli.err.write(`${JSON.stringify({ time: new Date().toISOString(), ...record })}\n`);
        },
      });
      const interrupted = once(cli.interruption(), "abort");
      if (cli.json) cli.printJson({ url, signup_token: madeToken ?? null });
      else cli.print(greeting(url, madeToken));
      await interrupted;
      await close();
    },
  }),
};
