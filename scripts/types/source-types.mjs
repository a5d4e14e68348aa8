// Reads types from the source with TypeScript's checker, and spells them out so that they need no other module.
import { relative } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { SignatureKind, SymbolFlags, TypeFlags } from "typescript/sync";
import { root } from "../workspace.mjs";
import { arrayOf, objectOf, propertyName, unionOf } from "./syntax.mjs";

const NAMED = SymbolFlags.Interface | SymbolFlags.TypeAlias | SymbolFlags.Class;
const isOurs = (symbol) => symbol?.declarations.some(({ path }) => !/\.d\.[cm]?ts$/.test(path));
const isStandard = (symbol) => symbol?.declarations.some(({ path }) => /\/lib\.[\w.]+\.d\.ts$/.test(path));
const declarationOf = (symbol) => symbol.declarations[0]?.resolve();

function placeOf(symbol) {
  const node = declarationOf(symbol);
  const file = node?.getSourceFile();
  return file && `${relative(root, file.fileName)}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
}

/** Spells types as text, and collects a declaration for each of our own named types that the text mentions. */
export class SourceTypes {
  /** By name: `{ kind, name, doc }`, with `members` and `bases` for an interface or a class, and `type` otherwise. */
  declarations = new Map();
  /** What should not be published as it is, each with its place in the source. */
  faults = new Set();
  #symbols = new Map();
  /** The ids of the parts of each named union that holds an object. */
  #unions = new Map();

  constructor(checker) {
    this.checker = checker;
  }

  /** The symbol that an import or an export stands for. */
  target(symbol) {
    return symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
  }

  #doc(symbol) {
    const { checker } = this;
    const doc = checker.getDocumentationCommentOfSymbol(symbol).trim();
    if (!doc) this.faults.add(`${placeOf(symbol)}: ${symbol.name} has no doc comment`);
    if (checker.getJsDocTagsOfSymbol(symbol).some(({ name }) => name === "internal"))
      this.faults.add(`${placeOf(symbol)}: ${symbol.name} is internal`);
    return doc;
  }

  /** Declares one of our types, classes or functions, and returns its name. */
  declare(symbol) {
    const { name } = symbol;
    const known = this.#symbols.get(name);
    if (known) {
      if (known.id !== symbol.id)
        throw new Error(`Two public types are called ${name}: ${placeOf(known)} and ${placeOf(symbol)}`);
      return name;
    }
    this.#symbols.set(name, symbol);
    if (!this.declarations.has(name))
      this.declarations.set(name, { name, doc: this.#doc(symbol), ...this.#definition(symbol) });
    return name;
  }

  #definition(symbol) {
    const { checker } = this;
    const node = declarationOf(symbol);
    if (symbol.flags & SymbolFlags.Function) return { kind: "function", type: this.#signature(node, ": ") };
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (symbol.flags & SymbolFlags.TypeAlias) {
      const isObject =
        this.#isPlainObject(type) && !(node.type.kind === SyntaxKind.TypeReference && this.#nameOf(node.type));
      if (isObject) return { kind: "interface", bases: [], members: this.members(type) };
      const text = this.#node(node.type, type);
      const parts = type.flags & TypeFlags.Union ? type.getTypes() : [];
      if (parts.some(({ flags }) => flags & TypeFlags.Object))
        this.#unions.set(
          symbol.name,
          parts.map(({ id }) => id),
        );
      return { kind: "alias", type: text };
    }
    // A standard base stays a base. Our own are spelled out, so that they become public only if something else shows them.
    const bases = checker.getBaseTypes(type);
    const standard = bases.filter((base) => base.getSymbol()?.flags & NAMED && isStandard(base.getSymbol()));
    const definition = {
      kind: symbol.flags & SymbolFlags.Class ? "class" : "interface",
      bases: standard.map((base) => this.spell(base)),
      ownBases: bases.flatMap((base) => (isOurs(base.getSymbol()) ? base.getSymbol().name : [])),
      members: this.members(type, (property) => isOurs(property) || standard.length === 0),
    };
    const maker = node.members.find(({ kind }) => kind === SyntaxKind.Constructor);
    if (maker)
      definition.members.unshift({
        name: "constructor",
        doc: `Makes an \`${symbol.name}\`.`,
        call: this.#signature(maker),
      });
    return definition;
  }

  #isPlainObject(type) {
    const { checker } = this;
    if (type.flags & TypeFlags.Intersection) return type.getTypes().every((part) => this.#isPlainObject(part));
    return (
      Boolean(type.flags & TypeFlags.Object) &&
      !checker.isArrayLikeType(type) &&
      checker.getSignaturesOfType(type, SignatureKind.Call).length === 0
    );
  }

  /** The members of an object type: `{ name, doc, optional }`, with a property's `type` or a method's `call`. */
  members(type, isWanted = () => true) {
    const { checker } = this;
    const properties = checker.getPropertiesOfType(type).filter(isWanted);
    const indexes = checker.getIndexInfosOfType(type).map(({ keyType, valueType }) => ({
      name: `[key: ${this.spell(keyType)}]`,
      doc: "",
      type: this.spell(valueType),
    }));
    return [...properties.map((property) => this.#member(property)), ...indexes];
  }

  #member(property) {
    const { checker } = this;
    const node = declarationOf(property);
    const optional = Boolean(property.flags & SymbolFlags.Optional);
    // A key of a mapped type has no declaration.
    const doc = node && !isStandard(property) ? this.#doc(property) : "";
    const member = { name: propertyName(property.name), doc, optional };
    if (node?.kind === SyntaxKind.MethodSignature) return { ...member, call: this.#signature(node, ": ") };
    const type = checker.getTypeOfSymbol(property);
    const written = node?.type && checker.getTypeFromTypeNode(node.type);
    // The written type keeps names that the checker forgets, unless a mapped or generic type has changed it.
    const isAsWritten =
      written && (optional ? checker.getNullableType(written, TypeFlags.Undefined) : written).id === type.id;
    const text = isAsWritten ? this.#node(node.type) : this.spell(type, { optional });
    return {
      ...member,
      readonly: checker.isReadonlySymbol(property) && node?.kind !== SyntaxKind.PropertyAssignment,
      type: text,
    };
  }

  #signature(node, arrow) {
    const parameters = node.parameters.map(({ name, dotDotDotToken, questionToken, initializer, type }) => {
      const shown = name.kind === SyntaxKind.Identifier ? name.text : "options";
      return `${dotDotDotToken ? "..." : ""}${shown}${questionToken || initializer ? "?" : ""}: ${this.#node(type)}`;
    });
    return `(${parameters.join(", ")})${arrow ? arrow + this.#node(node.type) : ""}`;
  }

  /** The symbol of a reference to one of our types that takes no type arguments. */
  #nameOf(reference) {
    const symbol = this.target(this.checker.getSymbolAtLocation(reference.typeName));
    return !reference.typeArguments && symbol.flags & NAMED && isOurs(symbol) ? symbol : undefined;
  }

  /** @param defined - The type that this node defines, which must not be spelled by its own name. */
  #node(node, defined) {
    switch (node.kind) {
      case SyntaxKind.UnionType:
        return unionOf(node.types.map((part) => this.#node(part)));
      case SyntaxKind.ArrayType:
        return arrayOf(this.#node(node.elementType));
      case SyntaxKind.ParenthesizedType:
        return this.#node(node.type);
      case SyntaxKind.FunctionType:
        return `(${this.#signature(node, " => ")})`;
      case SyntaxKind.TypePredicate:
        return `${node.parameterName.text} is ${this.#node(node.type)}`;
      case SyntaxKind.TypeReference: {
        const own = this.#nameOf(node);
        if (own) return this.declare(own);
        const symbol = this.checker.getSymbolAtLocation(node.typeName);
        if (
          !isStandard(symbol) ||
          !(symbol.flags & SymbolFlags.Interface || ["Record", "Partial"].includes(symbol.name))
        )
          break;
        const given = node.typeArguments?.map((part) => this.#node(part));
        return given ? `${symbol.name}<${given.join(", ")}>` : symbol.name;
      }
    }
    const type = this.checker.getTypeFromTypeNode(node);
    return this.spell(type, { byName: type.id !== defined?.id });
  }

  /** A type as text. With `optional` it leaves out the `undefined` that a question mark implies. */
  spell(type, { byName = true, optional = false } = {}) {
    const { checker } = this;
    const alias = type.getAliasSymbol();
    if (byName && isOurs(alias) && type.getAliasTypeArguments().length === 0) return this.declare(alias);
    if (type.flags & TypeFlags.Union) {
      const parts = type.getTypes().filter(({ flags }) => !(optional && flags & TypeFlags.Undefined));
      const texts = new Map(parts.map((part) => [part.id, this.spell(part)]));
      // The checker flattens a named union into a wider one, so the name is put back.
      for (const [name, ids] of byName ? this.#unions : [])
        if (ids.every((id) => texts.has(id))) for (const id of ids) texts.set(id, name);
      return unionOf(texts.values());
    }
    if (type.flags & TypeFlags.Intersection && !this.#isPlainObject(type))
      return `(${type
        .getTypes()
        .map((part) => this.spell(part))
        .join(" & ")})`;
    if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return checker.typeToString(type);

    const given = () => checker.getTypeArguments(type).map((part) => this.spell(part));
    if (checker.isArrayType(type)) return (type.getSymbol().name === "Array" ? "" : "readonly ") + arrayOf(given()[0]);
    if (checker.isTupleType(type)) return `[${given().join(", ")}]`;
    const symbol = type.getSymbol();
    if (symbol?.flags & NAMED && !isOurs(symbol)) {
      if (!isStandard(symbol)) this.faults.add(`${placeOf(symbol)}: ${symbol.name} belongs to a library`);
      // Later arguments, such as a typed array's buffer, are unknown to older compilers.
      const [first] = type.isTypeReference() && symbol.name !== "Uint8Array" ? given() : [];
      return first ? `${symbol.name}<${first}>` : symbol.name;
    }
    if (symbol?.flags & NAMED && !declarationOf(symbol).typeParameters) return this.declare(symbol);
    const [call] = checker.getSignaturesOfType(type, SignatureKind.Call);
    return call ? `(${this.#signature(call.declaration.resolve(), " => ")})` : objectOf(this.members(type));
  }
}
