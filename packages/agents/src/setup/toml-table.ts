import { isDeepStrictEqual } from "node:util";
import { appendBlock, type FileText, lineEnding, removeBlock, splice, UneditableError } from "@openmates/sdk";
import { type AST, getStaticTOMLValue, type ParseError, parseTOML } from "toml-eslint-parser";

export type TomlValue = string | string[] | Record<string, string>;

function parse(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    const { lineNumber, message } = error as ParseError;
    throw new UneditableError(`has a syntax error on line ${lineNumber} (${message})`);
  }
}

/** JSON's strings and lists of strings are TOML's too. */
function format(value: TomlValue): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(format).join(", ")}]`;
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${/^\w+$/.test(key) ? key : format(key)} = ${format(item)}`)
    .join(", ")} }`;
}

/** The table at `path` and the tables under it. */
function tablesAt(text: string, path: string[]): AST.TOMLTable[] {
  return parse(text).body[0].body.filter(
    (node): node is AST.TOMLTable =>
      node.type === "TOMLTable" && path.every((key, depth) => node.resolvedKey[depth] === key),
  );
}

export function readToml(text: FileText, path: string[]): unknown {
  const document: unknown = getStaticTOMLValue(parse(text ?? ""));
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], document);
}

/** Sets these keys of a table. Its other keys, and every other byte, are kept. */
export function withTable(text: FileText, path: string[], values: Record<string, TomlValue>): string {
  const header = `[${path.join(".")}]`;
  const ownTable = (source: string): AST.TOMLTable | undefined =>
    tablesAt(source, path).find((table) => table.resolvedKey.length === path.length);
  let edited = text !== null && ownTable(text) ? text : appendBlock(text, header);
  try {
    for (const [key, value] of Object.entries(values)) {
      if (isDeepStrictEqual(readToml(edited, [...path, key]), value)) continue;
      const table = ownTable(edited) as AST.TOMLTable;
      const pair = table.body.find((candidate) => getStaticTOMLValue(candidate.key).join(".") === key);
      const end = table.range[1];
      edited = pair
        ? splice(edited, ...pair.value.range, format(value))
        : splice(edited, end, end, `${lineEnding(text)}${key} = ${format(value)}`);
    }
    parse(edited);
  } catch (error) {
    if (!(error instanceof UneditableError)) throw error;
    throw new UneditableError(
      `cannot take ${header}, because ${path[0]} is not written as ordinary [${path[0]}.NAME] tables`,
    );
  }
  return edited;
}

export function withoutTable(text: FileText, path: string[]): FileText {
  return tablesAt(text ?? "", path).reduceRight((rest, table) => rest && removeBlock(rest, ...table.range), text);
}
