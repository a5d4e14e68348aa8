import type { UserObjectResponse } from "@notionhq/client";
import { UUID_PATTERN } from "@openmates/sdk";
import { isFault, ServiceFault } from "../tracker/requests.ts";
import { isCalled, type Person } from "../tracker/service.ts";
import type { NotionApi } from "./api.ts";

const NEEDS_USERS =
  "To find someone by name or email address, the Notion connection needs the capability to read user information, " +
  "with email addresses. Turn it on in the connection's settings, or give the person's id.";

const personOf = (user: UserObjectResponse): Person => ({
  id: user.id,
  name: user.name ?? "",
  email: user.type === "person" ? user.person.email : undefined,
});

/**
 * Notion's list has no guests, and a personal token gets no list. So others are looked for among the pages' editors,
 * and only by email address: a guest can take any name, and the rightful bearer may not have edited yet.
 */
export async function findPeople(api: NotionApi, typed: string, editors: () => Promise<string[]>): Promise<Person[]> {
  // Pages name their editors by id whatever the connection may read.
  if (UUID_PATTERN.test(typed.toLowerCase())) return [{ id: typed.toLowerCase(), name: typed }];
  const listed = await api
    .all((client, paging) => client.users.list(paging))
    .then((users) => users.map(personOf))
    .catch((error) => (isFault(error, "forbidden") ? [] : Promise.reject(error)));
  const members = listed.filter((person) => isCalled(person, typed));
  if (members.length > 0) return members;
  let seesEmail = listed.some(({ email }) => email);
  const unlisted = typed.includes("@") ? await editors() : [];
  for (const user_id of unlisted.filter((id) => !listed.some((person) => person.id === id))) {
    const other = await api
      .call((client) => client.users.retrieve({ user_id }))
      .then(personOf)
      .catch((error) => (isFault(error, "forbidden", "missing") ? undefined : Promise.reject(error)));
    if (other?.email?.toLowerCase() === typed.toLowerCase()) return [other];
    seesEmail ||= !!other?.email;
  }
  if (!seesEmail) throw new ServiceFault("forbidden", NEEDS_USERS);
  throw new ServiceFault(
    "missing",
    `Notion has no member "${typed}". A guest is found by id, or by email address once they have made or last edited a page of the database.`,
  );
}
