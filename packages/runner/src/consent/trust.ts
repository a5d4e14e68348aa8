import { type Replica, rowKey } from "@openmates/sdk";
import type { Author } from "@openmates/sdk/tasks/authors";
import type { Trust } from "../computer/settings.ts";

/** Makes the test of whether an author's text may reach an agent on this computer unasked. */
export async function trustCheck(view: Replica, trust: Trust = {}): Promise<(author: Author) => boolean> {
  const roster = (await view.log.row(rowKey.roster)) ?? {};
  return ({ account, origin }) =>
    (account === view.account || (account in roster && (!!trust.all || !!trust.members?.includes(account)))) &&
    (origin === null || !!trust.origins?.includes(origin));
}
