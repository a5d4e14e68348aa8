import { type Assignee, assignedAccount, fail, hasCode } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { PROFILE } from "../people/records.ts";
import { isReservedName, meansSelf, resolveAssignee } from "../people/roster.ts";
import { replacedOwners } from "../people/successors.ts";
import type { ProjectView } from "../replica/view.ts";
import { readCreators } from "./creators.ts";

const ACCOUNT_ID = /^[0-9a-f]{64}$/;

/** As `resolveAssignee`, but it also finds those who have left, since their tasks remain. */
export async function personNamed(view: ProjectView, typed: string): Promise<Assignee> {
  if (ACCOUNT_ID.test(typed) && (await view.memberState(typed))) return { account: typed };
  try {
    return await resolveAssignee(view, typed);
  } catch (error) {
    if (!hasCode(error, "USAGE")) throw error;
    const wanted = typed.trim().normalize().toLowerCase();
    const [former, another] = (await PROFILE.readAll(view)).filter(
      ({ value }) => value.name?.normalize().toLowerCase() === wanted,
    );
    if (!former) throw error;
    if (another) fail("AMBIGUOUS_ID", `Several former members were called "${typed}": ${former.id}, ${another.id}.`);
    return { account: former.id };
  }
}

export async function creatorNamed(view: ProjectView, typed: string): Promise<Assignee> {
  if (isReservedName(typed) && !meansSelf(typed))
    fail("USAGE", "A task is created by a member, also where their agent wrote it. Give me or a member's name.", {
      field: "createdBy",
    });
  return personNamed(view, typed);
}

/** One who has replaced their account is the same person under each. */
async function withOtherAccounts(view: ProjectView, people: Assignee[]): Promise<Set<string>> {
  const accounts = new Set(people.flatMap((person) => assignedAccount(person) ?? []));
  const replaced = accounts.size > 0 ? [...(await replacedOwners(view))] : [];
  for (const account of accounts)
    for (const pair of replaced) if (pair.includes(account)) for (const other of pair) accounts.add(other);
  return accounts;
}

export async function assigneesNamed(view: ProjectView, names: string[]): Promise<Assignee[]> {
  const people: Assignee[] = [];
  for (const name of names) people.push(await personNamed(view, name));
  // Assignments go over to the new account, so only an id that was saved before then needs following.
  if (!names.some((name) => ACCOUNT_ID.test(name))) return people;
  return [...people, ...[...(await withOtherAccounts(view, people))].map((account) => ({ account }))];
}

export async function createdByAny(view: ProjectView, names: string[]): Promise<(task: TaskSummary) => boolean> {
  const people: Assignee[] = [];
  for (const name of names) people.push(await creatorNamed(view, name));
  const wanted = await withOtherAccounts(view, people);
  const { accounts, tasks } = await readCreators(view);
  return ({ number }) => wanted.has(accounts[tasks[number - 1] as number] as string);
}
