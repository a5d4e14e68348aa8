import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { pathTo } from "../data/projects.ts";
import { OutLink } from "./parts.tsx";

/** Longer text is shown plain, since some Markdown takes time that grows with the square of its length. */
const LONGEST_FORMATTED = 50_000;
/** Deeper quotes and lists than this are nobody's writing, and would overflow the stack. */
const TOO_DEEP = /^[ \t]*(?:>[ \t]*|(?:[*+-]|\d+[.)])[ \t]+){40}/m;
/** The page's own headings come first. */
const HEADING_OFFSET = 2;

function withTaskLinks(text: string): ComponentChildren {
  return text
    .split(/\b(TASK-\d+)\b/)
    .map((piece, index) => (index % 2 ? <a href={pathTo(`task/${piece}`)}>{piece}</a> : piece));
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const row = (cells: Tokens.TableCell[]): JSX.Element => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, all(cell.tokens)))}</tr>
  );
  return (
    <table>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}

/** Builds elements from tokens, so that no text is ever parsed as HTML. */
function one(token: MarkedToken, inLink: boolean): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "hr":
    case "br":
      return h(token.type, null);
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, all(token.tokens, inLink));
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(6, token.depth + HEADING_OFFSET)}`, null, all(token.tokens));
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled aria-label={token.checked ? "Done" : "Open"} />;
    case "table":
      return table(token);
    case "link":
      return <OutLink href={token.href}>{all(token.tokens, true)}</OutLink>;
    case "image":
      // Loading it would tell its host who is reading, and when.
      return inLink ? token.text : <OutLink href={token.href}>Image: {token.text || token.href}</OutLink>;
    case "text":
      return token.tokens ? all(token.tokens, inLink) : inLink ? token.text : withTaskLinks(token.text);
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

function all(tokens: Token[], inLink = false): ComponentChildren {
  return tokens.map((token) => one(token as MarkedToken, inLink));
}

function format(text: string): ComponentChildren {
  if (text.length > LONGEST_FORMATTED || TOO_DEEP.test(text)) return <p class="plain">{text}</p>;
  return all(new Lexer({ gfm: true, breaks: true }).lex(text));
}

export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="markdown">{useMemo(() => format(text), [text])}</div>;
}
