// Pieces of a declaration file, as text.

const WIDTH = 120;

export const indent = (text) => text.replace(/^(?=.)/gm, "  ");
export const capitalized = (word) => word[0].toUpperCase() + word.slice(1);
export const propertyName = (name) => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name));
export const sentence = (text) => (/[.?!]$/.test(text) ? text : `${text}.`);

export function unionOf(types) {
  const parts = new Set(types);
  if (parts.has("true") && parts.has("false")) parts.add("boolean");
  if (parts.has("boolean")) for (const value of ["true", "false"]) parts.delete(value);
  const isEmpty = (part) => part === "null" || part === "undefined";
  return [...parts].sort((a, b) => isEmpty(a) - isEmpty(b)).join(" | ");
}

export const arrayOf = (type) =>
  /^(\w+|\{.*\n\})$/s.test(type) && !/^\} \|/m.test(type) ? `${type}[]` : `(${type})[]`;

export function comment(doc) {
  if (!doc) return "";
  const lines = doc.replaceAll("*/", "*\\/").split("\n");
  if (lines.length === 1) return `/** ${lines[0]} */\n`;
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join("\n")}\n */\n`;
}

function memberOf({ name, doc, optional, readonly, type, call }) {
  return `${comment(doc)}${readonly ? "readonly " : ""}${name}${optional ? "?" : ""}${call ?? `: ${type}`};`;
}

export const objectOf = (members) =>
  members.length === 0 ? "{}" : `{\n${indent(members.map(memberOf).join("\n"))}\n}`;

function declarationOf({ kind, name, generics = "", type, bases = [], members }) {
  if (kind === "function") return `export declare function ${name}${type};`;
  if (kind === "alias") {
    const line = `export type ${name}${generics} = ${type};`;
    const isLongList = line.length > WIDTH && /^"[^"]*"( \| "[^"]*")*$/.test(type);
    return isLongList ? `export type ${name} =\n  | ${type.replaceAll(" | ", "\n  | ")};` : line.replace("= \n", "=\n");
  }
  const heritage = bases.length > 0 ? ` extends ${bases.join(", ")}` : "";
  return `export ${kind === "class" ? "declare class" : "interface"} ${name}${generics}${heritage} ${objectOf(members)}`;
}

/** A declaration file that exports each of `declarations`. */
export function declarationFile(specifier, declarations) {
  const parts = declarations.map((declaration) => comment(declaration.doc) + declarationOf(declaration));
  return `// The types of "${specifier}". Times are Unix seconds, and an absent value is null.\n\n${parts.join("\n\n")}\n`;
}
