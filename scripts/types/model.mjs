// The public API as data, from which the declarations and the reference are written. Methods and options come from
// the table of operations, and all other types from the source's declarations.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";
import { API } from "typescript/sync";
import { root } from "../workspace.mjs";
import { CHOICE_TYPES, descriptionOf, inputType, isOptional } from "./inputs.mjs";
import { SourceTypes } from "./source-types.mjs";
import { capitalized, propertyName, sentence } from "./syntax.mjs";

const ENTRIES = {
  node: { specifier: "openmates-tasks", source: "packages/host/src/public.ts" },
  browser: { specifier: "openmates-tasks/browser", source: "packages/browser/src/public.ts" },
};

const ONE_OR_MANY = {
  kind: "alias",
  name: "OneOrMany",
  doc: "One result for one id, and a list for a list of ids.",
  generics: "<Id, Result>",
  type: "Id extends string ? Result : Result[]",
};

/** Every operation's declaration. What operations load only when they run is left out. */
async function loadOperations() {
  const cache = join(root, "node_modules", ".cache");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "operations-"));
  const file = join(folder, "operations.mjs");
  try {
    await build({
      cwd: root,
      input: "packages/host/src/operations.ts",
      platform: "node",
      external: [/^zod\b/, "keytar", "@photostructure/sqlite"],
      plugins: [{ name: "declarations-only", resolveDynamicImport: (id) => ({ id, external: true }) }],
      logLevel: "silent",
      output: { file },
    });
    return (await import(pathToFileURL(file))).operations;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const pascal = (name) => name.split(/[._-]/).map(capitalized).join("");
const generics = (list) => (list.length > 0 ? `<${list.join(", ")}>` : "");

/** An operation's inputs, each as a member with its `generic`. */
function inputsOf(name, operation, fieldTypes, types) {
  const { checker } = types;
  const sorted = (words) => words.toSorted().join();
  const nameOf = (words) => {
    const named = [...types.declarations.values()].find(
      ({ type }) => type && sorted(type.split(" | ")) === sorted(words),
    );
    return named && [named.name];
  };
  const declared = (key) => {
    const type = [key, "_zod", "input"].reduce(
      (owner, part) => checker.getTypeOfPropertyOfType(owner, part),
      fieldTypes,
    );
    return { type: types.spell(type, { optional: true }) };
  };
  return Object.entries(operation.input()).map(([key, schema]) => {
    const description = descriptionOf(schema);
    if (!description) types.faults.add(`${name}: the input ${key} has no description`);
    return {
      name: key,
      doc: description ? sentence(description) : "",
      optional: isOptional(schema),
      ...(inputType(schema, `Given${pascal(key)}`, nameOf) ?? declared(key)),
    };
  });
}

function resultOf(name, type, types) {
  const item = types.checker.getTypeOfPropertyOfType(type, "oneOrMany");
  const text = types.spell(item ? types.checker.getNonNullableType(item) : type);
  if (text.includes("{")) types.faults.add(`${name}: its result has no name`);
  return { text, perId: Boolean(item) };
}

function optionsOf(name, members) {
  const choices = members.flatMap(({ generic }) => generic ?? []);
  // Only the first has to be given, so that `TasksCreateOptions<string>` takes any text for each choice.
  const parameters = choices.map((choice, index) => `${choice.name} = ${index === 0 ? "never" : choices[0].name}`);
  const hint = choices.length > 0 ? ` With \`<string>\`, its choices take any text.` : "";
  return {
    kind: "interface",
    name: `${pascal(name)}Options`,
    doc: `The options of \`${name}\`.${hint}`,
    generics: generics(parameters),
    bases: ["MethodOptions"],
    members: members.map((member) => (member.optional ? { ...member, type: `${member.type} | undefined` } : member)),
    reference: `${pascal(name)}Options${generics(choices.map((choice) => choice.name))}`,
  };
}

/** A method's overloads. Optional arguments at the end may be left out, even before the options. */
function overloadsOf({ word, doc, args, options, optionsType, result }) {
  const needsOptions = options.some(({ optional }) => !optional);
  const fewest = args.findLastIndex(({ optional }) => !optional) + 1;
  const overloads = [];
  for (let count = fewest; count <= args.length; count++) {
    const given = args.slice(0, count);
    const mayEnd = (index) => !needsOptions && index >= fewest;
    const parameters = given.map(({ name, type, optional }, index) => {
      if (result.perId && index === 0) return `${name}: Id`;
      return mayEnd(index) ? `${name}?: ${type}` : `${name}: ${type}${optional ? " | undefined" : ""}`;
    });
    const typeParameters = [
      ...(result.perId ? [`Id extends ${args[0].type}`] : []),
      ...[...given, ...options].flatMap(({ generic }) =>
        generic ? `${generic.name} extends ${generic.bound} = never` : [],
      ),
    ];
    const list = [...parameters, `options${needsOptions ? "" : "?"}: ${optionsType.reference}`].join(", ");
    overloads.push({
      name: propertyName(word),
      doc: [doc, ...given.map((arg) => `@param ${arg.name} - ${arg.doc}`)].join("\n"),
      call: `${generics(typeParameters)}(${list}): Promise<${result.perId ? `OneOrMany<Id, ${result.text}>` : result.text}>`,
    });
  }
  return overloads;
}

/** `Client`, and an interface for each group of methods: `tasks.activity.add` is in `TasksActivityMethods`. */
function groupsOf(methods, client) {
  const groups = new Map([["", client]]);
  function group(words) {
    const path = words.join(".");
    if (!groups.has(path)) {
      const [name, doc] = [`${pascal(path)}Methods`, `The methods for the \`${words.join(" ")}\` commands.`];
      group(words.slice(0, -1)).members.push({ name: propertyName(words.at(-1)), doc, readonly: true, type: name });
      groups.set(path, { kind: "interface", name, doc, members: [] });
    }
    return groups.get(path);
  }
  for (const method of methods) {
    const words = method.name.split(".");
    // One that has methods under it, as `inbox` has, is their group's own call.
    const isGroup = methods.some(({ name }) => name.startsWith(`${method.name}.`));
    const overloads = overloadsOf(method).map((overload) => (isGroup ? { ...overload, name: "" } : overload));
    group(isGroup ? words : words.slice(0, -1)).members.push(...overloads);
  }
  return [...groups.values()];
}

/** Lets an interface extend a base that is public anyway, in place of repeating its members. */
function withPublicBases(declaration, declarations) {
  const bases = declaration.ownBases?.flatMap((name) => declarations.get(name) ?? []) ?? [];
  if (bases.length === 0) return declaration;
  const inherited = new Set(bases.flatMap(({ members }) => members.map((member) => JSON.stringify(member))));
  return {
    ...declaration,
    bases: [...declaration.bases, ...bases.map(({ name }) => name)],
    members: declaration.members.filter((member) => !inherited.has(JSON.stringify(member))),
  };
}

function describeEntry({ specifier, source }, { checker, program }, operations) {
  const types = new SourceTypes(checker);
  const exportsOf = (file) => checker.getExportsOfModule(checker.getSymbolOfSourceFile(join(root, file)));
  const find = (file, name) => types.target(exportsOf(file).find((symbol) => symbol.name === name));

  // Each entry declares `type Client = ClientOf<Table>`.
  const clientSymbol = find(source, "Client");
  const table = checker.getTypeFromTypeNode(
    clientSymbol.declarations[0].resolve(program.getProject()).type.typeArguments[0],
  );
  const client = { kind: "interface", name: "Client", doc: "An open client, with a method for each command." };
  types.declarations.set("Client", client);

  for (const symbol of exportsOf(source)) {
    const name = types.declare(types.target(symbol));
    if (name !== symbol.name)
      types.declarations.set(symbol.name, {
        kind: "alias",
        name: symbol.name,
        doc: `The same as \`${name}\`.`,
        type: name,
      });
  }
  types.declare(find("packages/sdk/src/client/client.ts", "MethodOptions"));

  // Results come first, since they name the unions that inputs choose from.
  const methods = Object.entries(operations)
    .flatMap(([name, operation]) => {
      const declared = checker.getTypeOfPropertyOfType(table, name);
      if (!declared) return [];
      const [fieldTypes, output] = checker.getTypeArguments(declared);
      return { name, operation, fieldTypes, result: resultOf(name, output, types) };
    })
    .map(({ name, operation, fieldTypes, result }) => {
      const inputs = inputsOf(name, operation, fieldTypes, types);
      const args = operation.args.map((key) => inputs.find((input) => input.name === key));
      const options = inputs.filter((input) => !args.includes(input));
      const [word, doc] = [name.split(".").at(-1), sentence(operation.description)];
      return { name, word, doc, args, options, optionsType: optionsOf(name, options), result };
    });

  const generated = new Set(methods.map(({ name }) => name.split(".")[0]));
  const clientMethods = types.members(
    checker.getDeclaredTypeOfSymbol(clientSymbol),
    ({ name }) => !generated.has(name),
  );
  const groups = groupsOf(methods, { ...client, members: [...clientMethods] });
  types.declarations.delete("Client");

  const own = [...types.declarations.values()]
    .map((declaration) => withPublicBases(declaration, types.declarations))
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
  const isValue = ({ kind }) => kind === "function" || kind === "class";
  const declarations = [
    ...own.filter(isValue),
    ...groups,
    ...methods.map(({ optionsType }) => optionsType),
    ...own.filter((declaration) => !isValue(declaration)),
    ONE_OR_MANY,
    ...CHOICE_TYPES,
  ];
  const twice = declarations.find(({ name }, index) => declarations.findIndex((other) => other.name === name) < index);
  if (twice) throw new Error(`Two public types are called ${twice.name}`);
  return { specifier, methods, clientMethods, types: own, declarations, faults: [...types.faults] };
}

/** For `node` and `browser`: the `methods`, the source's `types`, all `declarations`, and the `faults` that were found. */
export async function describeApi() {
  const loading = loadOperations();
  const api = new API({ cwd: root });
  try {
    const { options } = api.parseConfigFile(join(root, "tsconfig.json"));
    const sources = Object.values(ENTRIES).map(({ source }) => join(root, source));
    const project = api.createProgram(sources, options).getProject();
    const operations = await loading;
    return {
      node: describeEntry(ENTRIES.node, project, operations),
      browser: describeEntry(ENTRIES.browser, project, operations),
    };
  } finally {
    api.close();
  }
}
