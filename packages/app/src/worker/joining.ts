import { operations } from "@openmates/browser/client";
import { callOperation, codeRelay, fail, operation, parseCode, type Session } from "@openmates/sdk";
import * as z from "zod/mini";

/** How far the answer to a link has got. `log` is the project's id, or for a pairing link the account's. */
export type Joining =
  | { state: "waiting"; log: string; confirmation: string | null }
  | { state: "joined"; project: string | null }
  | { state: "ended" };

/** Only a link's answer is marked as a browser, so any other code would give this page a computer's powers. */
function requireLink(code: string): "invitation" | "pairing" {
  const parsed = parseCode(code);
  return parsed?.browser && parsed.kind !== "token" ? parsed.kind : fail("INVALID_INPUT", "The app takes only links.");
}

async function answer(session: Session, code: string, name?: string): Promise<Joining> {
  const redeem = operations[requireLink(code) === "pairing" ? "login" : "projects.join"];
  const result = (await callOperation(session, redeem, { code, name })) as {
    pending: boolean;
    project?: { project_id: string } | null;
    confirmation_code?: string | null;
  };
  if (!result.pending) return { state: "joined", project: result.project?.project_id ?? null };
  // The link that was answered last stands last.
  const log = (await session.catalog()).joinings?.at(-1)?.code.log ?? "";
  return { state: "waiting", log, confirmation: result.confirmation_code ?? null };
}

export const joiningOperations = {
  "app.link.read": operation({
    description: "Check a link's code, and say where it leads. It makes no request",
    input: () => ({ code: z.string() }),
    async run({ code }, { session }) {
      const { projects, userName } = await session.catalog();
      return { kind: requireLink(code), relay: await codeRelay(code), name: projects.length > 0 ? userName : "" };
    },
  }),
  "app.link.answer": operation({
    description: "Answer a link",
    input: () => ({ code: z.string(), name: z.string() }),
    async run({ code, name }, { session }): Promise<Joining> {
      const joining = await answer(session, code, name);
      // The next invitation suggests the same name.
      if (requireLink(code) === "invitation")
        await session.updateCatalog((catalog) => catalog.accountLog || Object.assign(catalog, { userName: name }));
      return joining;
    },
  }),
  "app.link.follow": operation({
    description: "Look again at a link that was answered, in this tab or before it",
    input: () => ({ log: z.string() }),
    async run({ log }, { session }): Promise<Joining> {
      // The worker does this by itself too, and the two must not each fetch the project.
      const { joinings, projects, accountLog } = await session.attend();
      const open = joinings?.findLast(({ code }) => code.log === log);
      // Answering again sends the same bytes, and tells whether the relay is in reach.
      if (open) return answer(session, (await import("@openmates/sdk/code")).encodeCode(open.code));
      if (accountLog?.id === log) return { state: "joined", project: null };
      return projects.some(({ id }) => id === log) ? { state: "joined", project: log } : { state: "ended" };
    },
  }),
  "app.signOut": operation({
    description: "Remove this device where the relay is in reach, and erase its key and its copy",
    async run(_, { session }) {
      const { still_listed } = (await callOperation(session, operations.logout, { force: true })) as {
        still_listed: string[];
      };
      return { stillListed: still_listed.length > 0 };
    },
  }),
};
