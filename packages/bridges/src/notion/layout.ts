// Which of a database's properties holds what. They are known by their ids, so they may be renamed.
import { type DataSourceObjectResponse, extractDatabaseId } from "@notionhq/client";
import { fail, type Status } from "@openmates/sdk";
import { COLUMNS, keyword, PRIORITY_WORDS } from "../text/words.ts";
import type { Column, Field, Source } from "../tracker/service.ts";

/** The properties that a bridge adds. They are known by their names. */
export const OWN_PROPERTIES = {
  step: { name: "Current Status", type: "rich_text" },
  pullRequest: { name: "Pull Request", type: "url" },
  mark: { name: "OpenMates Task", type: "rich_text" },
} as const;

const GROUP_KINDS: Status[] = ["todo", "in_progress", "done"];

type Property = DataSourceObjectResponse["properties"][string];

function columnsOf(property: Property): Column[] {
  if (property.type === "select") return property.select.options.map(({ id, name }) => ({ id, name, kind: "backlog" }));
  if (property.type !== "status") return [];
  const { options, groups } = property.status;
  const kindOf = (id: string) =>
    GROUP_KINDS[groups.findIndex(({ option_ids }) => option_ids.includes(id))] ?? "backlog";
  return options.map(({ id, name }) => ({ id, name, kind: kindOf(id) }));
}

const titleOf = ({ title }: DataSourceObjectResponse): string =>
  title.map(({ plain_text }) => plain_text).join("") || "Untitled";

/** The one database that a name or an address means. */
export function chooseDatabase(
  databases: DataSourceObjectResponse[],
  typed: string | undefined,
): DataSourceObjectResponse {
  const id = typed && extractDatabaseId(typed);
  const isMeant = (database: DataSourceObjectResponse): boolean =>
    id
      ? [database.id, database.parent.database_id].includes(id)
      : !typed || titleOf(database).toLowerCase() === typed.trim().toLowerCase();
  const [database, other] = databases.filter(isMeant);
  if (database && !other) return database;
  const known = databases.map((one) => `${titleOf(one)} (${one.id})`).join(", ") || "none";
  const hint = "Share it with the connection in Notion, under ••• and Connections.";
  return fail(
    other ? "USAGE" : "NOT_FOUND",
    `Name one database. ${other ? "" : `${hint} `}This token reaches: ${known}.`,
  );
}

/** @param chosen - `description` is a property's name or id, or `none` for the page's body. */
export function describeSource(database: DataSourceObjectResponse, chosen: Record<string, string>): Source {
  const name = titleOf(database);
  const properties = Object.values(database.properties);
  const ofType = (type: Property["type"]): Property[] => properties.filter((property) => property.type === type);
  const named = (type: Property["type"], words: readonly string[]): Property | undefined =>
    ofType(type).find((property) => words.includes(keyword(property.name)));
  const status =
    named("status", COLUMNS.status) ??
    named("select", COLUMNS.status) ??
    ofType("status")[0] ??
    fail("INVALID_INPUT", `${name} has no status. Give it a Status property in Notion, then add the bridge again.`);
  let description = named("rich_text", ["description"]);
  if (chosen.description) {
    description = ofType("rich_text").find((one) => one.id === chosen.description || one.name === chosen.description);
    if (!description && chosen.description !== "none")
      fail("NOT_FOUND", `${name} has no text property "${chosen.description}".`);
  }
  const priority = named("select", COLUMNS.priority);
  const found = {
    status,
    description,
    priority,
    due: named("date", COLUMNS.due),
    labels: named("multi_select", COLUMNS.labels),
  };
  const layout: Record<string, string> = { description: "none", statusType: status.type };
  for (const [role, property] of Object.entries(found)) if (property) layout[role] = property.id;
  for (const option of priority?.type === "select" ? priority.select.options : []) {
    const level = PRIORITY_WORDS.get(keyword(option.name));
    if (level) layout[`priority ${level}`] ??= option.name;
  }
  const columns = columnsOf(status);
  for (const { id, kind } of columns) layout[`kind ${id}`] = kind;

  const missing: string[] = [];
  // A bridge adds all three at once. Without the last, the others hold what people wrote.
  const wasBridged = OWN_PROPERTIES.mark.name in database.properties;
  for (const own of Object.values(OWN_PROPERTIES)) {
    const type = database.properties[own.name]?.type;
    if (!type) missing.push(own.name);
    else if (!wasBridged)
      fail(
        "INVALID_INPUT",
        `${name} has a property "${own.name}", which a bridge would overwrite. Rename it in Notion.`,
      );
    else if (type !== own.type)
      fail(
        "INVALID_INPUT",
        `${name} has a property "${own.name}" of another type than ${own.type}. Rename it in Notion.`,
      );
  }
  const notes = [
    description
      ? `The description is the property "${description.name}", and the page's body is not read. For the body, give "none" as the description property.`
      : "The description is the page's body.",
  ];
  if (missing.length > 0) notes.push(`The database gets these properties: ${missing.join(", ")}.`);
  const fields: Field[] = ["title", "description", ...(["priority", "due"] as const).filter((field) => found[field])];
  return { id: database.id, name, key: name, columns, fields, layout, notes };
}
