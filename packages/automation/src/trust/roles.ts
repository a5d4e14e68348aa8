import { isPerson, type ProjectView, roleOf } from "@openmates/sdk";

/** Whether the account is now an owner or a member, and so a person who may approve. */
export async function mayDecide(view: ProjectView, account: string): Promise<boolean> {
  return isPerson(await roleOf(view, account));
}
