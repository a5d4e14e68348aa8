import { once } from "node:events";
import { join } from "node:path";
import { flag, openSession, operations, optional } from "@openmates/host";
import * as z from "zod/mini";
import { type Commands, ownCommand } from "../command.ts";

export const uiCommands: Commands = {
  ui: ownCommand({
    description: "Open the board in your browser",
    examples: ["ui", "ui --port 8470 --no-open"],
    fields: () => ({
      port: optional(z.int().check(z.gte(0), z.lte(65_535)), "The port (by default, or with 0, a free one)"),
      open: flag("Open a browser. With --no-open, only print the address"),
    }),
    async run({ port, open = true, project }, cli) {
      const { serveBoard } = await import("@openmates/web/server/serve");
      const { url, close } = await serveBoard({
        port,
        operations,
        assets: join(import.meta.dirname, "board"),
        async openSession(onNotice) {
          const session = await openSession({ project, onNotice });
          // A wrong --project is better refused here than in the page.
          await session.project();
          return session;
        },
      });
      const interrupted = once(cli.interruption(), "abort");
      if (cli.json) cli.printJson({ url });
      else cli.print(`The board is at ${url}\nThe address is a secret, and works until you stop this with Ctrl-C.`);
      const tidy = open ? await (await import("@openmates/web/server/browser")).openInBrowser(url) : undefined;
      await interrupted;
      await tidy?.();
      await close();
    },
  }),
};
