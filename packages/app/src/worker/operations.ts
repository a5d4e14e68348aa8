import { operations as browserOperations } from "@openmates/browser/client";
import { type OperationTable, operation } from "@openmates/sdk";
import { addFiles, type Backend, getFile } from "@openmates/web/backend/calls";
import { commandName } from "@openmates/web/shared/command-line";
import * as z from "zod/mini";
import { joiningOperations } from "./joining.ts";
import { pushOperations } from "./push.ts";

/** A browser may call these, but as the screens use them they only tell this device's runner what to do. */
const FOR_A_RUNNER = ["memory.approve", "schedules.approve", "skills.approve", "tasks.preview", "tasks.split"];

/** It takes any kind of code, and the app must take only links. */
const TAKES_CODES = "projects.join";

/** What the app can do. The screens offer nothing else. */
const operations: OperationTable = Object.fromEntries(
  Object.entries(browserOperations).filter(
    ([name, own]) => !own.needsComputer && ![...FOR_A_RUNNER, TAKES_CODES].includes(name),
  ),
);

const anyInput = () => z.record(z.string(), z.unknown());

/** What only the app's page calls, with `callWorker`. Each name starts with `app.`. */
export const appOperations = {
  ...joiningOperations,
  ...pushOperations,
  "app.status": operation({
    description: "Say what this browser holds, and which log it waits to be let into. It makes no request",
    async run(_, { session }) {
      const { projects, accountLog, joinings } = await session.catalog();
      const waitingFor = joinings?.at(-1)?.code.log;
      return { projects: projects.map(({ id, name }) => ({ id, name })), isPaired: !!accountLog, waitingFor };
    },
  }),
  "app.files.add": operation({
    description: "Comment on a task, with files",
    input: () => ({ input: anyInput(), files: z.array(z.instanceof(File)) }),
    run({ input, files }, { session }): Promise<unknown> {
      const attach = files.map((file) => ({ name: file.name, data: file }));
      return addFiles(backendOf(session), input, attach);
    },
  }),
  "app.files.get": operation({
    description: "Fetch an attachment",
    input: () => ({ input: anyInput() }),
    async run({ input }, { session }): Promise<Blob> {
      // A browser can keep a blob on disk, so a large file is never in memory whole.
      const parts: Blob[] = [];
      for await (const chunk of (await getFile(backendOf(session), input)).stream())
        parts.push(new Blob([chunk as BlobPart]));
      // This type keeps a browser from running the file.
      return new Blob(parts, { type: "application/octet-stream" });
    },
  }),
};

export function backendOf(session: Backend["session"]): Backend {
  const syntax = Object.entries(browserOperations).map(([name, { args }]) => [commandName(name), { args }]);
  return { session, operations, pageOperations: appOperations, syntax: Object.fromEntries(syntax) };
}
