import { isDeepStrictEqual } from "node:util";
import { type FileText, lineEnding, splice, UneditableError } from "@openmates/sdk";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";

// The library's own `modify` reformats the lines around an edit. Here, a container that we make is written on one
// line, `{ member }`, while a member that joins the user's container starts a line. Removal tells them apart by that.

const endOf = (node: Node): number => node.offset + node.length;

function parse(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowEmptyContent: true });
  const [first] = errors;
  if (!first) return root;
  const line = text.slice(0, first.offset).split("\n").length;
  throw new UneditableError(`has a syntax error on line ${line} (${printParseErrorCode(first.error)})`);
}

function nodeAt(text: FileText, path: string[]): Node | undefined {
  const root = parse(text ?? "");
  return root && findNodeAtLocation(root, path);
}

export function readJson(text: FileText, path: string[]): unknown {
  const node = nodeAt(text, path);
  return node && JSON.parse(JSON.stringify(getNodeValue(node)));
}

function insert(text: FileText, path: string[], type: "object" | "array", member: string): string {
  const container = nodeAt(text, path);
  if (text === null || !container) {
    const made = type === "object" ? `{ ${member} }` : `[ ${member} ]`;
    if (path.length > 0) return insert(text, path.slice(0, -1), "object", `${JSON.stringify(path.at(-1))}: ${made}`);
    return text === null ? `${made}\n` : text + made;
  }
  if (container.type !== type)
    throw new UneditableError(`should have a JSON ${type} at ${path.join(".") || "its top"}`);
  const start = container.offset + 1;
  const first = container.children?.[0];
  const indent = /\n([ \t]*)$/.exec(text.slice(start, first?.offset ?? start))?.[1] ?? "  ".repeat(path.length + 1);
  return splice(text, start, start, `${lineEnding(text)}${indent}${member}${first ? "," : ""}`);
}

function remove(text: string, node: Node): FileText {
  const member = node.parent?.type === "property" ? node.parent : node;
  const container = member.parent;
  if (!container)
    return text.slice(endOf(member)) === "\n" && member.offset === 0
      ? null
      : splice(text, member.offset, endOf(member));

  const siblings = container.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  if (previous) return splice(text, endOf(previous), endOf(member));
  const start = member.offset - (/\s*$/.exec(text.slice(container.offset, member.offset))?.[0].length ?? 0);
  if (siblings.length > 1) return splice(text, start, text.indexOf(",", endOf(member)) + 1);
  const ours = text[container.offset + 1] === " " && container.length === member.length + "{  }".length;
  return ours ? remove(text, container) : splice(text, start, endOf(member));
}

export function withProperty(text: FileText, path: string[], value: unknown): string {
  const node = nodeAt(text, path);
  if (text === null || !node)
    return insert(text, path.slice(0, -1), "object", `${JSON.stringify(path.at(-1))}: ${JSON.stringify(value)}`);
  return isDeepStrictEqual(readJson(text, path), value)
    ? text
    : splice(text, node.offset, endOf(node), JSON.stringify(value));
}

export function withoutProperty(text: FileText, path: string[]): FileText {
  const node = nodeAt(text, path);
  return text && node ? remove(text, node) : text;
}

const itemAt = (text: FileText, path: string[], item: string): Node | undefined =>
  nodeAt(text, path)?.children?.find((child) => child.value === item);

export function withItem(text: FileText, path: string[], item: string): string {
  return text && itemAt(text, path, item) ? text : insert(text, path, "array", JSON.stringify(item));
}

export function withoutItem(text: FileText, path: string[], item: string): FileText {
  const node = itemAt(text, path, item);
  return text && node ? remove(text, node) : text;
}
