import { commandFor } from "../data/advice.ts";
import type { InputOf } from "../data/connection.ts";
import { act, call } from "../data/query.ts";
import { showCode } from "./code.tsx";

/** Makes an invitation, and admits whoever answers while it is on show. */
export async function showInvitation(input: InputOf<"projects.invite">): Promise<void> {
  const made = await act("projects.invite", input);
  if (!made) return;
  const { role, replaces, link } = made;
  const ownerStep =
    role === "owner" ? "Then choose Admit, and type the short code that their computer shows." : undefined;
  await showCode({
    title: replaces ? `A new browser for ${replaces}` : `Invite a new ${role}`,
    command: commandFor("projects.join", { code: made.code }),
    link,
    reach: "the project",
    expires: made.expires_at,
    next: replaces
      ? `Whoever answers becomes ${replaces}, as ${role}, with their tasks. Their earlier browser is shut out.`
      : ownerStep,
    wait: (signal) => call("projects.invites", { waitFor: made.invite_id }, { signal }),
  });
}
