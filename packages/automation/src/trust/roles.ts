import { type ProjectView, rowKey } from "@openmates/sdk";

/** Whether the account is now an owner or a member, and so a person who may approve. */
export async function mayDecide(view: ProjectView, account: string): Promise<boolean> {
  const role = (await view.log.row(rowKey.member(account)))?.role;
  return role === "owner" || role === "member";
}
