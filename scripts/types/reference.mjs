// The SDK's reference, as Markdown.

const INTRODUCTION = `# SDK reference

Every method and type of \`openmates-tasks\`. [The SDK](sdk.md) says how to begin. \`npm run reference\` writes this page
from the source, so make changes there.

A method's arguments and options are listed under it, and \`?\` marks what may be left out. Every method also takes
[\`MethodOptions\`](#methodoptions), and returns a promise. The options of \`tasks.create\` are exported as
\`TasksCreateOptions\`, and so on. Times are Unix seconds, and an absent value is null.`;

/** Text for one line, in which only code spans have a meaning. */
const prose = (doc) =>
  doc.replace(/\s*\n\s*/g, " ").replace(/(`[^`]*`)|[<*[]/g, (character, span) => span ?? `\\${character}`);

/** A type on one line, without comments or what only the compiler needs. */
const code = (type) =>
  `\`${type
    .replace(/\/\*\*.*?\*\//gs, "")
    .replace(/\s+/g, " ")
    .replace(/, Given\w+>/g, ">")
    .replace(/; \}/g, " }")
    .replace(/\breadonly /g, "")}\``;

function memberLine({ name, optional, type, call, doc }) {
  return `- ${code(`${name}${optional ? "?" : ""}${call ?? `: ${type}`}`)} ${prose(doc)}`.trimEnd();
}

function methodText({ name, doc, args, options, result }, inBrowser) {
  const parameters = args.map((arg) => arg.name + (arg.optional ? "?" : ""));
  if (options.length > 0) parameters.push(options.every(({ optional }) => optional) ? "options?" : "options");
  const returns = result.perId ? `${code(result.text)}, or a list for a list of ids` : code(result.text);
  const head = `**\`${name}(${parameters.join(", ")})\`** → ${returns}. ${prose(doc)}${inBrowser ? "" : " Node only."}`;
  return [head, ...[...args, ...options].map(memberLine)].join("\n");
}

function typeText({ kind, name, doc, type, bases = [], members = [] }, heading = name) {
  const definition = type ? ` ${code(kind === "function" ? name + type : type)}` : "";
  const inherits = bases.length > 0 ? ` It extends ${bases.map(code).join(" and ")}.` : "";
  return [`### ${heading}`, prose(doc) + inherits + definition, ...members.map(memberLine)].join("\n");
}

export function referencePage({ node, browser }) {
  const inBrowser = new Set(browser.methods.map(({ name }) => name));
  const groups = new Map([["client", [node.clientMethods.map(memberLine).join("\n")]]]);
  for (const method of node.methods) {
    const group = method.name.includes(".") ? method.name.split(".")[0] : "client";
    groups.set(group, [...(groups.get(group) ?? []), methodText(method, inBrowser.has(method.name))]);
  }
  const inNode = new Set(node.types.map((type) => JSON.stringify(type)));
  const browserOnly = browser.types.filter((type) => !inNode.has(JSON.stringify(type)));
  const parts = [
    INTRODUCTION,
    "## Methods",
    ...[...groups].flatMap(([group, methods]) => [`### ${group}`, ...methods]),
    "## Types",
    ...node.types.map((type) => typeText(type)),
    ...browserOnly.map((type) => typeText(type, `${type.name}, in a browser`)),
  ];
  return `${parts.join("\n\n")}\n`;
}
