// The types of an operation's inputs, from their schemas.
import { globalRegistry } from "zod/mini";
import { arrayOf, objectOf, sentence, unionOf } from "./syntax.mjs";

/**
 * No plain type accepts a `string` yet refuses the literal "hgih". So a method infers the type of what it was given for
 * each choice, and these types check it.
 */
export const CHOICE_TYPES = [
  {
    kind: "alias",
    name: "Choice",
    doc: `One of \`Words\`, in any case and with \`-\` or a space for \`_\`. A method infers \`Given\` from its argument,
so that a misspelled literal does not compile. A plain \`string\` does, and is checked when the call is made.`,
    generics: "<Words, Given = never>",
    type: `
  | Words
  | (Given extends string
      ? string extends Given ? Given : Spelling<Given> extends Spelling<Words> ? Given : never
      : never)`,
  },
  {
    kind: "alias",
    name: "Choices",
    doc: "A `Choice`, or a list of them.",
    generics: "<Words, Given = never>",
    type: `
  | Choice<Words, Given>
  | readonly (Words | (string extends Given ? string : never))[]
  | (Given extends readonly (infer Item)[] ? ([Item] extends [Choice<Words, Item>] ? Given : never) : never)`,
  },
  {
    kind: "alias",
    name: "Spelling",
    doc: "A word as a `Choice` compares it: in lower case, with `_` for `-` and spaces.",
    generics: "<Word>",
    type: `
  Word extends \`\${infer Start}-\${infer End}\` ? Spelling<\`\${Start}_\${End}\`>
  : Word extends \`\${infer Start} \${infer End}\` ? Spelling<\`\${Start}_\${End}\`>
  : Word extends string ? Lowercase<Word>
  : never`,
  },
];

const PLAIN = { string: "string", number: "number", boolean: "boolean", null: "null", date: "Date" };

/** What a schema accepts, as a list of: a type's text, `{ words, aliases }` or `{ items }`. Null if only the source can say. */
function accepted(schema) {
  const { def } = schema._zod;
  const { examples: words, aliases = [] } = globalRegistry.get(schema) ?? {};
  if (def.type === "string" && words) return [{ words, aliases }];
  if (PLAIN[def.type]) return [PLAIN[def.type]];
  switch (def.type) {
    case "optional":
    case "default":
      return accepted(def.innerType);
    case "nullable":
      return [...accepted(def.innerType), "null"];
    case "pipe":
      return accepted(def.in);
    case "union":
      return def.options.flatMap(accepted);
    case "array":
      return [{ items: accepted(def.element) }];
    case "object": {
      const members = Object.entries(def.shape).map(([name, field]) => {
        const [description, input] = [descriptionOf(field), inputType(field, "string", () => undefined)];
        return description && input && { name, doc: sentence(description), optional: isOptional(field), ...input };
      });
      return [members.every(Boolean) ? objectOf(members) : null];
    }
    case "enum":
    case "literal":
      return [...schema._zod.values].map((value) => JSON.stringify(value));
    default:
      return [null];
  }
}

const leaves = (parts) => parts.flatMap((part) => (part?.items ? leaves(part.items) : [part]));
const literals = (words) => words.map((word) => JSON.stringify(word));

/**
 * An input's `type`, and if it is a choice, the `generic` that stands for what was given.
 * @param nameOf - The public name of a union of these literals, if it has one.
 * @returns Null for a schema that does not spell out what it accepts.
 */
export function inputType(schema, given, nameOf) {
  const parts = accepted(schema);
  if (leaves(parts).includes(null)) return null;
  const choice = leaves(parts).find((part) => part.words);
  if (!choice) {
    const spell = (part) => (part.items ? `readonly ${arrayOf(unionOf(part.items.map(spell)))}` : part);
    return { type: unionOf(parts.map(spell).sort((a, b) => a.startsWith("readonly") - b.startsWith("readonly"))) };
  }
  const isList = parts.some((part) => part.items);
  const others = leaves(parts).filter((part) => typeof part === "string");
  const words = literals(choice.words);
  const all = unionOf([...(nameOf(words) ?? words), ...literals(choice.aliases), ...others]);
  return {
    type: `${isList ? "Choices" : "Choice"}<${all}, ${given}>`,
    generic: { name: given, bound: isList ? `string | readonly ${arrayOf(unionOf(["string", ...others]))}` : "string" },
  };
}

export const isOptional = (schema) => schema._zod.optin !== undefined;

export function descriptionOf(schema) {
  const inner = schema._zod.def.innerType;
  return globalRegistry.get(schema)?.description ?? (inner && descriptionOf(inner));
}
